#include "ops/gather.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/copier.hpp"
#include "ops/nested.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail {
namespace {

buffer copy_bytes(backend& device, gather_bytes task, i64 count, i64 total) {
  buffer bytes = device.allocate_text(total);
  task.output = bytes.data<u8>();
  if (device.location.kind == device_kind::cuda && count > 0) {
    // About four bytes to a thread.
    task.lane_bits = static_cast<u32>(std::bit_width(static_cast<u64>(total / count / 8)));
  }
  device.run(task, count << task.lane_bits);
  return bytes;
}

}  // namespace

data_type gather_strings(backend& device, const picked_texts& texts, i64 count, const data_type& type,
                         column_buffers& result) {
  text_job job{texts, count, nullptr};
  const buffer tiles = device.allocate<i64>(job.tile_count() + 1);
  job.tiles = tiles.data<i64>();
  device.gather_texts(job);
  const i64 total = device.scan({.values = job.tiles, .count = job.tile_count(), .wait = waiting::for_total});
  const bool stays_small = offset_width(type) == 4 && total <= INT32_MAX;
  job.offset_width = stays_small ? 4 : 8;
  result.offsets = count == 0 ? device.allocate_zeroed<i64>(1) : device.allocate((count + 1) * job.offset_width);
  job.offsets = result.offsets.data();

  // A tile of long strings would be too much for one warp.
  constexpr i64 longest_mean = 256;
  const bool are_long = total > longest_mean * count;
  if (!are_long) result.data = device.allocate_text(total);
  job.bytes = result.data.data<u8>();
  device.gather_texts(job);
  if (are_long)
    result.data = copy_bytes(device, {texts, column_ref::array(job.offsets, job.offset_width)}, count, total);
  return stays_small ? type : large_form(type.id);
}

bool is_word_array(const column_view& values) {
  const column_ref source = ref_of(values);
  return !is_nested(values.type) && !values.dictionary && source.form == layout::fixed &&
         source.kind != value_kind::bytes && source.width <= 8 && source.validity == nullptr;
}

void gather_into(backend& device, const column_ref& source, const row_list& rows, void* output) {
  device.run(gather_values{source, {rows.indices}, output}, rows.count);
}

buffer gather_validity(backend& device, const column_ref& source, const row_list& rows) {
  if (source.validity == nullptr && !rows.has_gaps) return {};
  // Copying by words takes a second launch.
  if (rows.indices.form == layout::row_numbers && source.validity_shift == 0 && rows.count > 1 << 16)
    return placed_bits(device, {source.validity, source.first_validity_bit, rows.count}, 0, rows.count);
  return make_bitmap(device, gather_bits{source, {rows.indices}, false}, rows.count);
}

column gather(backend& device, const column_view& values, const row_list& rows, buffer picked) {
  if (is_nested(values.type)) return gather_nested(device, values, rows);
  const column_ref source = ref_of(values);
  const row_picks picks{rows.indices};
  data_type type = values.type;
  column_buffers result;
  if (rows.indices.form == layout::row_numbers && offset_width(type) != 0 && picked.data() == nullptr)
    return copier(device, device)("values", {values.slice(0, rows.count)});
  if (source.form == layout::bits) {
    result.data = make_bitmap(device, gather_bits{source, picks, true}, rows.count);
  } else if (source.form != layout::fixed) {
    type = gather_strings(device, {source, picks, picked.data<row_cell>()}, rows.count, values.type, result);
  } else if (source.kind == value_kind::bytes) {
    result.data = copy_bytes(device, {{source, picks}}, rows.count, rows.count * source.width);
  } else if (picked.data() != nullptr) {
    result.data = std::move(picked);
  } else if (rows.indices.form == layout::row_numbers) {
    result.data = copy_of(device, source.data, rows.count * source.width);
  } else {
    result.data = device.allocate(rows.count * source.width);
    gather_into(device, source, rows, result.data.data());
  }
  result.validity = gather_validity(device, source, rows);
  if (values.dictionary) result.dictionary = copy_dictionary(device, values);
  return {type, rows.count, device.location, std::move(result)};
}

std::unique_ptr<column> copy_dictionary(backend& device, const column_view& values) {
  return std::make_unique<column>(gather(device, *values.dictionary, row_list::all(values.dictionary->size)));
}

void require_in_range(backend& device, const column_view& indices, i64 rows, const std::string& what) {
  if (raises_flag(device, check_indices{ref_of(indices), rows}, indices.size)) {
    throw invalid_argument(what + " is out of range [0, " + std::to_string(rows) + ")");
  }
}

}  // namespace warpkey::detail
