// Proves a sorted order right in linear time.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "host_array.hpp"
#include "workload.hpp"

namespace warpkey::bench {

/// Checks that `row_at` gives the first `count` of `rows` rows in the stable order of `key_of`.
template <class RowAt, class KeyOf>
void check_stable_order(std::int64_t count, std::int64_t rows, const RowAt& row_at, const KeyOf& key_of) {
  require_of_each_row(count, "names no input row", [&](std::int64_t place) {
    return static_cast<std::uint64_t>(row_at(place)) < static_cast<std::uint64_t>(rows);
  });
  // The order is strict, so it also shows that no row repeats.
  const auto precedes = [&](std::int64_t a, std::int64_t b) {
    const auto order = key_of(a) <=> key_of(b);
    return std::is_eq(order) ? a < b : std::is_lt(order);
  };
  require_of_each_row(count, "is out of stable order",
                      [&](std::int64_t place) { return place == 0 || precedes(row_at(place - 1), row_at(place)); });
  if (count == rows) return;
  const std::int64_t last = row_at(count - 1);
  const std::int64_t earlier = count_where(rows, [&](std::int64_t row) { return precedes(row, last); });
  if (earlier != count - 1) throw wrong_result(std::to_string(earlier - count + 1) + " rows were passed over");
}

}  // namespace warpkey::bench
