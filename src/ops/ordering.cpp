#include "ops/ordering.hpp"

#include "ops/build.hpp"
#include "ops/gather.hpp"

namespace warpkey::detail {
namespace {

counted_bitmap mark(backend& device, const row_bits& marked, i64 count, i64 bits) {
  return {device, mark_bits(device, marked, count, bits), bits, waiting::never};
}

void order(backend& device, const ordering_job& job) {
  if (job.count == 0 || device.try_order_small(job)) return;
  const i64 rows_per_group = job.population / job.count;
  if (rows_per_group > 128) {
    // A bit for every row would dwarf the groups.
    const counted_bitmap directory = mark(device, {job.rows, 6}, job.count, divide_up(job.population, 64));
    const row_bits bits{job.rows, 0, directory.marks()};
    device.run(place_groups{job, bits, mark(device, bits, job.count, 64 * job.count).marks()}, job.count);
    return;
  }
  const counted_bitmap rows = mark(device, {job.rows}, job.count, job.population);
  if (rows_per_group < 16 && !job.lists_groups) {
    device.run(list_marked_rows{rows.marks(), job.listing}, job.population);
  } else {
    device.run(place_groups{job, {job.rows}, rows.marks()}, job.count);
  }
}

/// Has `fill` write a column of `count` entries from `source`.
template <class Fill>
column make_listing(backend& device, const column_ref& source, const data_type& type, i64 count, Fill fill) {
  const auto width = static_cast<u32>(byte_width(type));
  buffer output = device.allocate(count * width);
  fill(row_listing{source, output.data(), width});
  return make_column(device, type, count, std::move(output));
}

column list_in_order(backend& device, const group_rows& groups, const column_ref& source, const data_type& type,
                     bool lists_groups) {
  return make_listing(device, source, type, groups.count, [&](const row_listing& listing) {
    order(device, {groups.rows, groups.count, groups.population, listing, lists_groups});
  });
}

}  // namespace

counted_bitmap::counted_bitmap(backend& device, buffer bitmap, i64 bits, waiting wait)
    : words_(divide_up(bits, 64)),
      bitmap_(std::move(bitmap)),
      before_(device.allocate<i64>(words_ + 1)),
      total_(device.scan({before_.data<i64>(), words_, bitmap_.data<u64>(), wait})) {}

i64 count_valid(backend& device, const column_ref& values, i64 rows) {
  if (values.validity == nullptr) return rows;
  return counted_bitmap(device, gather_validity(device, values, row_list::all(rows)), rows).total();
}

buffer mark_bits(backend& device, const row_bits& marked, i64 count, i64 bits) {
  buffer bitmap = device.allocate_zeroed<u64>(divide_up(bits, 64));
  // Reading the rows a few more times costs less than atomics outside the cache.
  constexpr i64 most_passes = 12;
  const bool is_forced = device.overrides.first_strategy == strategy::partitioned;
  const i64 wanted = is_forced ? 3 : divide_up(bits, 6 * device.cache_bytes());
  const i64 length = divide_up(bits, wanted <= most_passes ? larger<i64>(wanted, 1) : 1);
  for (i64 first = 0; first < bits; first += length)
    device.run(mark_rows{marked, bitmap.data<u64>(), first, length}, count);
  return bitmap;
}

column rows_in_order(backend& device, const group_rows& groups) {
  return list_in_order(device, groups, column_ref::row_numbers(), index_type(device, groups.population), false);
}

column groups_in_order(backend& device, const group_rows& groups) {
  return list_in_order(device, groups, column_ref::row_numbers(), index_type(device, groups.population), true);
}

table gather_in_order(backend& device, const table_view& input, const group_rows& groups) {
  if (!is_one_array(input)) return gather(device, input, row_list::of(rows_in_order(device, groups)));
  const auto& [name, values] = input.columns().front();
  // A lone array needs no list of rows in between.
  std::vector<named_column> result;
  result.push_back({name, list_in_order(device, groups, ref_of(values), values.type, false)});
  return table(std::move(result));
}

column marked_rows(backend& device, buffer bitmap, i64 population) {
  const counted_bitmap counted(device, std::move(bitmap), population);
  return make_listing(
      device, column_ref::row_numbers(), index_type(device, population), counted.total(),
      [&](const row_listing& listing) { device.run(list_marked_rows{counted.marks(), listing}, population); });
}

}  // namespace warpkey::detail
