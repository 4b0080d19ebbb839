#include "core/column_ref.hpp"

#include "core/type_info.hpp"
#include "warpkey/column.hpp"

namespace warpkey::detail {
namespace {

void skip_bits(const u8*& bitmap, u8& first_bit, i64 count) {
  if (bitmap == nullptr) return;
  const i64 position = first_bit + count;
  bitmap += position / 8;
  first_bit = static_cast<u8>(position % 8);
}

}  // namespace

column_ref column_ref::from_row(i64 first) const {
  column_ref rest = *this;
  skip_bits(rest.validity, rest.first_validity_bit, first << validity_shift);
  if (form == layout::bits) {
    skip_bits(rest.data, rest.first_data_bit, first);
  } else if (form == layout::offsets32 || form == layout::offsets64) {
    if (index != nullptr) rest.index += first * (form == layout::offsets32 ? 4 : 8);
  } else if (data != nullptr) {
    rest.data += first * stride;
  }
  return rest;
}

column_ref column_ref::limb(u32 number, value_kind as) const {
  column_ref part = *this;
  if (data != nullptr) part.data += i64{8} * number;
  part.width = 8;
  part.kind = as;
  return part;
}

column_ref ref_of(const column_view& values) {
  const type_info& info = info_of(values.type.id);
  const auto width = static_cast<u32>(byte_width(values.type));
  const void* index = info.form == layout::views ? static_cast<const void*>(values.view_buffers) : values.offsets;
  const column_ref whole{.data = static_cast<const u8*>(values.data),
                         .validity = values.validity,
                         .index = static_cast<const u8*>(index),
                         .width = info.form == layout::bits ? 1 : width,
                         .stride = width,
                         .form = info.form,
                         .kind = info.kind};
  return whole.from_row(values.offset);
}

value_kind kind_of(const data_type& type) { return info_of(type.id).kind; }

}  // namespace warpkey::detail
