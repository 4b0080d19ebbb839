#pragma once

// The paths that a sort can take.

#include <array>
#include <cstddef>
#include <vector>

#include "fixture.hpp"  // IWYU pragma: export

namespace warpkey::test {

inline constexpr std::array every_direction{direction::ascending, direction::descending};

/// Makes a GPU take two or three passes over 2e4 to 2e5 rows.
inline constexpr std::size_t small_pieces = 16 * 1024;

/// A GPU splits keys by their range, or by sampled splitters when told to partition.
inline std::vector<target> every_sort_target() {
  return {{device_kind::cpu}, {device_kind::cuda}, {device_kind::cuda, strategy::partitioned}};
}

}  // namespace warpkey::test
