// Tasks that join tables end to end, and find where to cut them.
#pragma once

#include "core/column_ref.hpp"

namespace warpkey::detail {

/// Adds `count` bits to a cleared bitmap. An item is a word of the target. Without a source, the bits are ones.
struct append_bits {
  const u8* source;
  i64 source_first;
  i64 count;
  u64* target;
  i64 target_first;

  [[nodiscard]] i64 items() const { return count == 0 ? 0 : divide_up((target_first % 64) + count, 64); }

  WK_PORTABLE void operator()(i64 item) const {
    const i64 word = (target_first / 64) + item;
    const i64 first = larger(64 * word, target_first);
    const auto length = static_cast<u32>(smaller(64 * (word + 1), target_first + count) - first);
    u128 bits = source == nullptr ? ~u128{0} : 0;
    const i64 from = source_first + (first - target_first);
    for (i64 byte = 0; source != nullptr && 8 * byte < (from % 8) + length; ++byte)
      bits |= u128{load<u8>(source + (from / 8) + byte)} << (8 * byte);
    target[word] |= (static_cast<u64>(bits >> (from % 8)) & low_bits(length)) << (first % 64);
  }
};

struct invert_order {
  const i64* order;
  i64* places;

  WK_PORTABLE void operator()(i64 place) const { places[order[place]] = place; }
};

/// For each sorted run of some rows, how many of them a sort puts before the row `fence`.
struct count_rows_before {
  const i64* places;
  i64 fence;
  /// Of the runs, and then their end.
  const i64* starts;
  i64* counts;

  WK_PORTABLE void operator()(i64 run) const {
    const auto is_before = [&](i64 row) { return places[row] < places[fence]; };
    counts[run] = end_of_prefix(starts[run], starts[run + 1], is_before) - starts[run];
  }
};

/// Where each part starts among rows that are ordered by their part.
struct find_part_starts {
  const i32* parts;
  column_ref order;
  i64 rows;
  i64* starts;

  WK_PORTABLE void operator()(i64 part) const {
    starts[part] = end_of_prefix(0, rows, [&](i64 place) { return parts[order.word(place)] < part; });
  }
};

}  // namespace warpkey::detail
