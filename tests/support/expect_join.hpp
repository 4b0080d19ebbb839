// Runs a join and compares its result with that of a map from each key to its rows.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "transfer.hpp"
#include "warpkey/join.hpp"

namespace warpkey::test {

using pair_list = std::vector<std::pair<std::int64_t, std::int64_t>>;

inline constexpr std::array every_kind{join_kind::inner, join_kind::left, join_kind::right,
                                       join_kind::full,  join_kind::semi, join_kind::anti};

/// In left order.
pair_list reference_pairs(const host_table& left, const host_table& right, const join_options& options);

pair_list download_pairs(context& ctx, const join_pairs& pairs);

/// Its size and its row numbers, in both orders. All columns are keys.
void expect_join(context& ctx, const test_table& left, const test_table& right, join_options options);

/// In left order, for keys that have the same names and types on both sides.
void expect_joined_table(context& ctx, const test_table& left, const test_table& right, const column_names& on,
                         join_options options);

}  // namespace warpkey::test
