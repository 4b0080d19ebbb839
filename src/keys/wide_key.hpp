// Keys too wide for a word: hashed, and then compared in the columns themselves.
#pragma once

#include "keys/ordered.hpp"
#include "keys/text.hpp"
#include "warpkey/detail/hash.hpp"

namespace warpkey::detail {

/// The parts of a key, each a number of up to 8 bytes or a run of bytes.
struct wide_key {
  static constexpr int inline_capacity = 4;

  /// A few parts travel with the kernel's arguments; more are read from `spilled`.
  column_ref inline_parts[inline_capacity];
  const column_ref* spilled = nullptr;
  int part_count = 0;

  [[nodiscard]] WK_PORTABLE const column_ref& part(int number) const {
    return (spilled != nullptr ? spilled : inline_parts)[number];
  }

  [[nodiscard]] WK_PORTABLE bool is_one_text() const {
    return part_count == 1 && inline_parts[0].kind == value_kind::bytes;
  }

  [[nodiscard]] WK_PORTABLE u64 hash(i64 row) const {
    constexpr u64 null_word = 0x2545f4914f6cdd1d;
    u64 sum = 0;
    for (int number = 0; number < part_count; ++number) {
      const column_ref& column = part(number);
      if (!column.is_valid(row)) {
        sum = absorb(sum, null_word);
      } else if (column.kind == value_kind::bytes) {
        const byte_range text = column.bytes(row);
        sum = text_head::of(text).fold(absorb(sum, text.size), text);
      } else {
        sum = absorb(sum, ordered_at(column, row));
      }
    }
    return absorb(sum, 0);
  }

  [[nodiscard]] WK_PORTABLE bool equal(i64 a, i64 b) const {
    for (int number = 0; number < part_count; ++number) {
      const column_ref& column = part(number);
      const bool valid = column.is_valid(a);
      if (valid != column.is_valid(b)) return false;
      if (!valid) continue;
      const bool same = column.kind == value_kind::bytes ? bytes_equal(column.bytes(a), column.bytes(b))
                                                         : ordered_at(column, a) == ordered_at(column, b);
      if (!same) return false;
    }
    return true;
  }
};

}  // namespace warpkey::detail
