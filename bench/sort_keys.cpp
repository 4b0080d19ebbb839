#include "sort_keys.hpp"

#include <cmath>
#include <cstdint>
#include <numbers>

namespace warpkey::bench {
namespace {

std::uint64_t ascending_key(std::int64_t row, std::int64_t rows) {
  const std::uint64_t step = UINT64_MAX / rows;
  return (row * step) + (random_bits(sequence::ids, row) % step);
}

}  // namespace

host_array<double> normal_reals(std::int64_t rows) {
  return tabulate(rows, [](std::int64_t row) {
    const double radius = std::sqrt(-2 * std::log(1 - random_fraction(sequence::ids, row)));
    return radius * std::cos(std::numbers::pi * random_fraction(sequence::values, row));
  });
}

host_array<std::uint64_t> dense_keys(std::int64_t rows) {
  const id_array ids = draw_ids(rows, key_per_row);
  return tabulate(rows, [&](std::int64_t row) { return std::uint64_t{ids[row]}; });
}

host_array<std::uint64_t> ascending_keys(std::int64_t rows) {
  return tabulate(rows, [&](std::int64_t row) { return ascending_key(row, rows); });
}

host_array<std::uint64_t> descending_keys(std::int64_t rows) {
  return tabulate(rows, [&](std::int64_t row) { return ascending_key(rows - 1 - row, rows); });
}

}  // namespace warpkey::bench
