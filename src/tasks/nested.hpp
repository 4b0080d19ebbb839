// Tasks for struct and list columns.
#pragma once

#include "keys/ordered.hpp"
#include "tasks/gather.hpp"

namespace warpkey::detail {

/// Adds one part to each row's code: bytes that order as the values do, and of which none starts another.
/// Without an output it only measures.
struct encode_part {
  enum class role : u8 {
    flat,    ///< a marker and the value
    list,    ///< a marker, the elements' codes and an end
    marker,  ///< the start of a struct
    field,   ///< the code of one of its fields
  };

  static constexpr u8 end = 0;
  static constexpr u8 present = 1;
  static constexpr u8 absent = 2;

  role part;
  /// The column itself; for a field, its struct.
  column_ref values;
  /// The codes of the elements or of the field.
  const i64* child_offsets = nullptr;
  const u8* child_codes = nullptr;
  /// A list's offsets, and the first of them.
  column_ref bounds = {};
  i64 first_element = 0;

  i64* cursors = nullptr;
  u8* output = nullptr;

  WK_PORTABLE void operator()(i64 row) const {
    i64 at = cursors[row];
    const auto put = [&](u8 byte) {
      if (output != nullptr) output[at] = byte;
      ++at;
    };
    const auto put_children = [&](i64 first, i64 last) {
      const i64 size = child_offsets[last] - child_offsets[first];
      for (i64 byte = 0; output != nullptr && byte < size; ++byte)
        output[at + byte] = child_codes[child_offsets[first] + byte];
      at += size;
    };
    const bool is_valid = values.is_valid(row);
    if (part != role::field) put(is_valid ? present : absent);
    if (is_valid && part == role::field) put_children(row, row + 1);
    if (is_valid && part == role::flat) put_value(row, put);
    if (is_valid && part == role::list) {
      put_children(static_cast<i64>(bounds.word(row)) - first_element,
                   static_cast<i64>(bounds.word(row + 1)) - first_element);
      put(end);
    }
    cursors[row] = at;
  }

 private:
  template <class Put>
  WK_PORTABLE void put_value(i64 row, const Put& put) const {
    if (values.kind == value_kind::bytes) {
      const byte_range text = values.bytes(row);
      for (i64 byte = 0; byte < text.size; ++byte) {
        put(text.first[byte]);
        if (text.first[byte] == 0) put(1);
      }
      put(0);
      put(0);
      return;
    }
    const u32 bytes = smaller(values.width, 8U);
    u64 sign = values.kind == value_kind::signed_integer ? 1ULL << ((8 * bytes) - 1) : 0;
    for (u32 limb = values.width / bytes; limb-- != 0; sign = 0) {
      const u64 word = values.width > 8 ? load<u64>(values.data + (row * values.stride) + (8 * limb))
                       : values.kind == value_kind::floating ? ordered_at(values, row)
                                                             : values.word(row);
      for (u32 byte = bytes; byte-- != 0;) put(static_cast<u8>((word ^ sign) >> (8 * byte)));
    }
  }
};

/// For each element of some new lists, where it comes from. List `n` takes consecutive ones from `starts[picks[n]]` on.
struct locate_elements {
  const i64* offsets;
  i64 lists;
  row_picks picks;
  column_ref starts;
  i64* output;

  WK_PORTABLE void operator()(i64 element) const {
    const i64 list = end_of_prefix(1, lists, [&](i64 at) { return offsets[at] <= element; }) - 1;
    output[element] = static_cast<i64>(starts.word(picks[list])) + element - offsets[list];
  }
};

}  // namespace warpkey::detail
