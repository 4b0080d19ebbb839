// Each kind of join as row numbers.
#pragma once

#include "joins/build_side.hpp"
#include "ops/gather.hpp"
#include "warpkey/join.hpp"

namespace warpkey::detail::joins {

inline bool only_filters(join_kind how) { return how == join_kind::semi || how == join_kind::anti; }

struct joined_rows {
  row_numbers left;
  row_numbers right;
};

void require_kind(join_kind how);

/// The keys have been checked.
joined_rows join_rows(context& ctx, const table_view& left_keys, const table_view& right_keys,
                      const join_options& options, result_limit limit);

row_list list_of(const row_numbers& rows);

}  // namespace warpkey::detail::joins
