#pragma once

#include <cstdint>

#include "warpkey/context.hpp"
#include "warpkey/table.hpp"

namespace warpkey {

/// Which row stands for a key. All but `any` return rows in input order.
enum class keep : std::uint8_t {
  first,
  last,
  any,   ///< any row, in any order: the fastest
  none,  ///< only rows whose key occurs once
};

/// One row per distinct value of the columns `on`; an empty list means every column. Input need not be sorted.
/// Nulls equal each other, all NaNs are one key, and -0.0 equals 0.0.
table distinct(context& ctx, const table_view& input, const column_names& on = {}, keep which = keep::first);

/// The numbers of the rows that `distinct` keeps.
column distinct_indices(context& ctx, const table_view& input, const column_names& on = {}, keep which = keep::first);

/// The number of distinct keys.
std::int64_t distinct_count(context& ctx, const table_view& input, const column_names& on = {});

}  // namespace warpkey
