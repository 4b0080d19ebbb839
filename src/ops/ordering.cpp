#include "ops/ordering.hpp"

#include "ops/build.hpp"

namespace warpkey::detail {
namespace {

/// A bitmap and the counts of its marks.
class counted_bitmap {
 public:
  counted_bitmap(backend& device, buffer bitmap, i64 bits)
      : words_(divide_up(bits, 64)), bitmap_(std::move(bitmap)), before_(device.allocate<i64>(words_ + 1)) {
    device.run(count_marks{bitmap_.data<u64>(), before_.data<i64>()}, words_);
    device.scan(before_.data<i64>(), words_);
  }

  [[nodiscard]] ranked_bitmap marks() const { return {bitmap_.data<u64>(), before_.data<i64>()}; }

  [[nodiscard]] const i64* total() const { return before_.data<i64>() + words_; }

 private:
  i64 words_;
  buffer bitmap_;
  buffer before_;
};

counted_bitmap mark(backend& device, const row_bits& marked, i64 count, i64 bits) {
  buffer bitmap = device.allocate_zeroed<u64>(divide_up(bits, 64));
  device.run(mark_rows{marked, bitmap.data<u64>()}, count);
  return {device, std::move(bitmap), bits};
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
    device.run(list_marked_rows{rows.marks(), job.output, job.output_width}, job.population);
  } else {
    device.run(place_groups{job, {job.rows}, rows.marks()}, job.count);
  }
}

}  // namespace

column order_by_row(backend& device, const u64* rows, i64 count, i64 population, listing wanted) {
  const data_type type = index_type(device, population);
  const auto width = static_cast<u32>(byte_width(type));
  buffer output = device.allocate(count * width);
  order(device, {rows, count, population, output.data(), width, wanted == listing::groups});
  return make_column(device, type, count, std::move(output));
}

column marked_rows(backend& device, buffer bitmap, i64 population) {
  const counted_bitmap counted(device, std::move(bitmap), population);
  const i64 count = device.read(counted.total());
  const data_type type = index_type(device, population);
  const auto width = static_cast<u32>(byte_width(type));
  buffer output = device.allocate(count * width);
  device.run(list_marked_rows{counted.marks(), output.data(), width}, population);
  return make_column(device, type, count, std::move(output));
}

}  // namespace warpkey::detail
