// Puts rows back in input order, without a sort.
#pragma once

#include "core/backend.hpp"
#include "warpkey/column.hpp"

namespace warpkey::detail {

enum class listing : u8 { rows, groups };

/// Given one distinct row for each of `count` groups: those rows in ascending order, or the groups in that order.
column order_by_row(backend& device, const u64* rows, i64 count, i64 population, listing wanted);

/// The positions of the set bits, in ascending order.
column marked_rows(backend& device, buffer bitmap, i64 population);

}  // namespace warpkey::detail
