#pragma once

// Runs an operator and compares its result with the reference's.

#include <array>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "host_table.hpp"
#include "transfer.hpp"
#include "warpkey/distinct.hpp"
#include "warpkey/error.hpp"
#include "warpkey/group_by.hpp"

namespace warpkey::test {

inline constexpr std::array every_keep{keep::first, keep::last, keep::any, keep::none};
inline constexpr std::array every_order{group_order::any, group_order::first_seen};
inline constexpr std::array every_agg{agg::count,  agg::sum,    agg::product, agg::min, agg::max,
                                      agg::argmin, agg::argmax, agg::mean,    agg::var, agg::std,
                                      agg::first,  agg::last,   agg::any,     agg::all};

/// Named like "sum(v)".
aggregation aggregate_of(agg function, const std::string& input);
aggregation row_count();

/// The row count, and each aggregate that each of `inputs` supports.
std::vector<aggregation> every_aggregate(const host_table& rows, const column_names& inputs);

/// The same names, types and bits, except that views have become large strings.
void expect_table(context& ctx, const table_view& actual, const host_table& expected);

void expect_distinct(context& ctx, const test_table& input, const column_names& on, keep which);
void expect_distinct_indices(context& ctx, const test_table& input, const column_names& on, keep which);
void expect_distinct_count(context& ctx, const test_table& input, const column_names& on);
void expect_group_by(context& ctx, const test_table& input, const column_names& by,
                     const std::vector<aggregation>& aggregations, group_order order = group_order::any,
                     float_results floats = float_results::fastest);

/// With each choice of extra results. It changes the context's width of indices.
void expect_unique(context& ctx, const host_column& values);

/// Checks the table's columns as a key, both where keys alone make the result and where row numbers do.
void expect_keys_work(context& ctx, const test_table& keys);

/// Checks that `call` throws an error that passes `has_type` and whose message holds each of `words`.
void expect_error(bool (*has_type)(const error&), const std::function<void()>& call,
                  std::initializer_list<std::string> words);

template <class Error>
bool is(const error& thrown) {
  return dynamic_cast<const Error*>(&thrown) != nullptr;
}

}  // namespace warpkey::test
