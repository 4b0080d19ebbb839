#pragma once

// What the operators should return, computed in the most obvious way.

#include <cstddef>
#include <map>
#include <vector>

#include "host_table.hpp"
#include "warpkey/distinct.hpp"
#include "warpkey/group_by.hpp"
#include "warpkey/sort_table.hpp"

namespace warpkey::test {

using row_key = std::vector<cell>;

row_key key_of(const host_table& input, const column_names& keys, std::size_t row);

struct grouping {
  /// Each group's rows, with groups in order of first appearance.
  std::vector<numbers> rows;
  std::map<row_key, std::size_t> group_of;
};

grouping group_rows(const host_table& input, const column_names& keys);

/// For every choice but `keep::any`.
numbers kept_rows(const grouping& groups, keep which);

/// The row numbers in the stable order of `by`.
numbers sorted_rows(const host_table& input, const std::vector<sort_key>& by);

bool supports(agg function, const data_type& type);

/// The type in which a column's own values come back.
data_type copied_type(const data_type& type);
data_type result_type(agg function, const data_type& type);

struct expected_value {
  cell value;
  /// For float64 arithmetic, whose order is free. Infinite where that order decides whether it overflows.
  double tolerance = 0;
};

expected_value aggregate(agg function, const host_column& input, const numbers& rows);

}  // namespace warpkey::test
