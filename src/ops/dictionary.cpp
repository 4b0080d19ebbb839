#include "ops/dictionary.hpp"

#include <algorithm>
#include <utility>

#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/first_rows.hpp"
#include "ops/gather.hpp"
#include "ops/nested.hpp"
#include "ops/validate.hpp"

namespace warpkey::detail {

i64 entries_named_by(const data_type& codes) {
  const i32 bits = (8 * byte_width(codes)) - (kind_of(codes) == value_kind::signed_integer ? 1 : 0);
  return i64{1} << std::min(bits, 62);
}

std::optional<column> canonical_codes(backend& device, const column_view& values) {
  const row_list rows = row_list::of(values);
  const auto code_width = static_cast<u32>(byte_width(values.type));
  // An entry that no code can name must not become canonical.
  const i64 count = std::min(values.dictionary->size, entries_named_by(values.type));

  const column_ref entries = ref_of(*values.dictionary);
  const first_rows firsts(device, entries, count);
  const buffer codes = device.allocate(count * code_width);
  const bool has_repeats = raises_flag(device, write_first_rows{firsts.table, codes.data(), code_width}, count);
  if (entries.validity == nullptr && !has_repeats) return std::nullopt;

  column_buffers recoded = gather(device, {values.type, count, codes.data()}, rows).release();
  if (entries.validity != nullptr) recoded.validity = gather_validity(device, entries, rows);
  return column(values.type, values.size, device.location, std::move(recoded));
}

comparable_values::comparable_values(backend& device, std::string_view name, const column_view& values) {
  const auto keep = [&](column decoded) {
    source_ = ref_of(decoded);
    memory_ = std::move(decoded).release();
  };
  source_ = ref_of(values);
  if (is_nested(values.type)) keep(encode_nested(device, name, values));
  if (!values.dictionary) return;
  const row_list rows = row_list::of(values);
  const column_ref entries = ref_of(*values.dictionary);
  if (entries.kind != value_kind::bytes) {
    keep(gather(device, *values.dictionary, rows));
    return;
  }
  memory_.data = device.allocate<byte_range>(rows.count);
  device.run(gather_ranges{entries, {rows.indices}, memory_.data.data<byte_range>()}, rows.count);
  memory_.validity = gather_validity(device, entries, rows);
  source_ = column_ref::array(memory_.data.data(), sizeof(byte_range), value_kind::bytes);
  source_.form = layout::ranges;
  source_.validity = memory_.validity.data<u8>();
}

}  // namespace warpkey::detail
