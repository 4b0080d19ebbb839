// Finds each key's first row with a table sized to the rows. Unlike `aggregate` it needs no estimate and never waits,
// and it tells every row its group; but its accesses are random, so it is slower on long inputs.
#pragma once

#include "keys/wide_key.hpp"
#include "tasks/gather.hpp"
#include "tasks/rank.hpp"

namespace warpkey::detail {

struct first_row_table {
  static constexpr u32 dropped = ~0U;

  /// Zeroed, and more than there are rows. A slot holds a hash above the complement of a row.
  u64* slots;
  u32 slot_count;
  u32* slot_of_row;
  bool has_constant_hash;

  /// Once every row has been added. -1 for a dropped one.
  [[nodiscard]] WK_PORTABLE i64 first_of(i64 row) const {
    const u32 slot = slot_of_row[row];
    return slot == dropped ? -1 : i64{static_cast<u32>(~slots[slot])};
  }

  /// `has_same_key(other_row)` settles whether equal hashes are equal keys.
  template <class Equal>
  WK_PORTABLE void add(i64 row, u64 hash, Equal has_same_key) const {
    if (has_constant_hash) hash = 0;
    const u64 entry = (hash << 32) | static_cast<u32>(~row);
    for (u32 at = scale_hash(static_cast<u32>(hash >> 32), slot_count);; at = at + 1 == slot_count ? 0 : at + 1) {
      u64 found = atomic_read(slots + at);
      if (found == 0) found = atomic_replace(slots + at, 0, entry);
      if (found != 0 && ((found ^ entry) >> 32 != 0 || !has_same_key(i64{static_cast<u32>(~found)}))) continue;
      if (found != 0 && found < entry) atomic_raise(slots + at, entry);
      slot_of_row[row] = at;
      return;
    }
  }
};

struct add_keys {
  wide_key key;
  first_row_table table;

  WK_PORTABLE void operator()(i64 row) const {
    table.add(row, key.hash(row), [&](i64 other) { return key.equal(row, other); });
  }
};

struct is_first_row {
  first_row_table table;
  u8* bitmap = nullptr;

  [[nodiscard]] WK_PORTABLE bool bit(i64 row) const { return table.first_of(row) == row; }
};

/// Packs the marked rows of two arrays, and reports how many there are.
struct keep_marked_pairs {
  ranked_bitmap marks;
  const i64* total;
  column_ref sources[2];
  void* outputs[2];
  i64* count;

  WK_PORTABLE void operator()(i64 row) const {
    if (row == 0 && count != nullptr) *count = *total;
    if (!marks.has(row)) return;
    const i64 rank = marks.rank(row);
    copy_element(sources[0], row, outputs[0], rank);
    copy_element(sources[1], row, outputs[1], rank);
  }
};

/// Copies as many elements of two arrays as a count on the device says.
struct copy_counted_pairs {
  const i64* total;
  column_ref sources[2];
  void* outputs[2];

  WK_PORTABLE void operator()(i64 row) const {
    if (row >= *total) return;
    copy_element(sources[0], row, outputs[0], row);
    copy_element(sources[1], row, outputs[1], row);
  }
};

}  // namespace warpkey::detail
