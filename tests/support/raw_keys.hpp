#pragma once

// Arrays of keys in the shapes that trouble a sort, and how their elements compare.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "raw_array.hpp"

namespace warpkey::test {

enum class key_shape : std::uint8_t {
  uniform,  ///< random bits
  sorted,
  reversed,
  all_equal,
  few_valued,
  thousandfold,  ///< each key about 1,000 times
  zipf,
  two_clusters,  ///< at either end of the range
  one_outlier,   ///< small numbers, and one that a sample will miss
  extremes,      ///< only the least and greatest values, zeros, infinities and NaNs
  reals,         ///< bell-shaped around zero
};

inline constexpr std::array every_shape{key_shape::uniform,   key_shape::sorted,       key_shape::reversed,
                                        key_shape::all_equal, key_shape::few_valued,   key_shape::thousandfold,
                                        key_shape::zipf,      key_shape::two_clusters, key_shape::one_outlier,
                                        key_shape::extremes,  key_shape::reals};

std::string to_string(key_shape shape);

raw_array shaped_keys(raw_type type, key_shape shape, std::int64_t size);

/// Equal ids give equal keys. The first few ids give the `extremes`, and the rest random bits.
raw_array keys_of_ids(raw_type type, const numbers& ids);

/// Numbers that compare as the keys do.
std::vector<uint128> ordinals(const raw_array& keys);

/// The row where each key first occurs, in input order.
numbers first_rows(const raw_array& keys);

}  // namespace warpkey::test
