// The arrays of keys that get sorted.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "host_array.hpp"
#include "ids.hpp"
#include "mix.hpp"

namespace warpkey::bench {

/// Takes the number of rows.
template <class T>
using key_source = std::function<host_array<T>(std::int64_t)>;

/// As a number of keys: as many as there are rows.
inline constexpr std::int64_t key_per_row = INT64_MAX;

inline id_array draw_ids(std::int64_t rows, std::int64_t keys, distribution shape = distribution::uniform) {
  return draw_ids({.rows = rows, .keys = std::min(keys, rows), .shape = shape});
}

template <class T>
host_array<T> spread_over_range(const id_array& ids) {
  return tabulate(ids.size(), [&](std::int64_t row) { return static_cast<T>(mix<8 * sizeof(T)>::apply(ids[row])); });
}

template <class T>
key_source<T> spread_keys(std::int64_t keys = key_per_row, distribution shape = distribution::uniform) {
  return [=](std::int64_t rows) { return spread_over_range<T>(draw_ids(rows, keys, shape)); };
}

/// In [0, 1).
template <class T>
host_array<T> uniform_reals(std::int64_t rows) {
  return tabulate(rows, [](std::int64_t row) { return static_cast<T>(random_fraction(sequence::ids, row)); });
}

host_array<double> normal_reals(std::int64_t rows);

/// Uniform in [0, rows).
host_array<std::uint64_t> dense_keys(std::int64_t rows);

/// Over the whole range, with random gaps.
host_array<std::uint64_t> ascending_keys(std::int64_t rows);
host_array<std::uint64_t> descending_keys(std::int64_t rows);

}  // namespace warpkey::bench
