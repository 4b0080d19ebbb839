// Puts rows back in input order, without a sort.
#pragma once

#include "core/backend.hpp"
#include "tasks/rank.hpp"
#include "warpkey/table.hpp"

namespace warpkey::detail {

/// A bitmap and the counts of its marks.
class counted_bitmap {
 public:
  counted_bitmap(backend& device, buffer bitmap, i64 bits, waiting wait = waiting::for_total);

  [[nodiscard]] ranked_bitmap marks() const { return {bitmap_.data<u64>(), before_.data<i64>()}; }

  /// If it was waited for.
  [[nodiscard]] i64 total() const { return total_; }

  [[nodiscard]] const i64* total_on_device() const { return before_.data<i64>() + words_; }

 private:
  i64 words_;
  buffer bitmap_;
  buffer before_;
  i64 total_;
};

i64 count_valid(backend& device, const column_ref& values, i64 rows);

/// A bitmap of `bits` bits with `count` of them set.
buffer mark_bits(backend& device, const row_bits& marked, i64 count, i64 bits);

/// One row of each of `count` groups, out of `population` rows.
struct group_rows {
  const u64* rows;
  i64 count;
  i64 population;
};

/// The rows, ascending.
column rows_in_order(backend& device, const group_rows& groups);

/// The groups' own numbers, by ascending row.
column groups_in_order(backend& device, const group_rows& groups);

/// Those rows of `input`, in its order.
table gather_in_order(backend& device, const table_view& input, const group_rows& groups);

/// The positions of the set bits, in ascending order.
column marked_rows(backend& device, buffer bitmap, i64 population);

}  // namespace warpkey::detail
