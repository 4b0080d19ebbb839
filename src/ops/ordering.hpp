// Puts rows back in input order, without a sort.
#pragma once

#include "core/backend.hpp"
#include "warpkey/table.hpp"

namespace warpkey::detail {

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
