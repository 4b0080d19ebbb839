// The workload of voxel downsampling.
#pragma once

#include <cstdint>
#include <memory>

#include "warpkey/context.hpp"
#include "workload.hpp"

namespace warpkey::bench {

/// Centroids of uniform float32 points in a cube of 0.28 cells per point.
std::unique_ptr<workload> make_voxel_centroids(context& ctx, std::int64_t points);

}  // namespace warpkey::bench
