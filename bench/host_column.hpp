// Between host arrays and Warpkey's columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "host_array.hpp"
#include "warpkey/column.hpp"

namespace warpkey::bench {

using bitmap = host_array<std::uint8_t>;

template <class Predicate>
bitmap make_validity(std::int64_t rows, const Predicate& is_valid) {
  return tabulate((rows + 7) / 8, [&](std::int64_t byte) {
    unsigned bits = 0;
    for (int bit = 0; bit < 8; ++bit) {
      const std::int64_t row = (byte * 8) + bit;
      bits |= static_cast<unsigned>(row < rows && is_valid(row)) << bit;
    }
    return static_cast<std::uint8_t>(bits);
  });
}

template <class T>
std::span<const T> span_of(const host_array<T>& items) {
  return {items.data(), static_cast<std::size_t>(items.size())};
}

/// For a column on the host.
inline bool is_null(const column_view& values, std::int64_t row) {
  const std::int64_t bit = values.offset + row;
  return values.validity != nullptr && ((values.validity[bit / 8] >> (bit % 8)) & 1) == 0;
}

}  // namespace warpkey::bench
