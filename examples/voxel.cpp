// Thins a cloud of padded points to one centroid per cell, on the GPU if there is one.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <span>

#include "warpkey/warpkey.hpp"

int main() {
  try {
    warpkey::context ctx = warpkey::cuda_device_count() > 0 ? warpkey::context::cuda() : warpkey::context::cpu();

    // x, y, z and a float of padding, as in PCL.
    constexpr std::int64_t count = 3;
    constexpr std::int64_t stride = 4 * sizeof(float);
    const std::array<float, 4 * count> host_cloud{0.25F, 0.25F, 0.5F, 0, -3.5F, 2, 1, 0, 0.75F, 0.25F, 0, 0};
    const warpkey::column cloud = warpkey::from_host(ctx, std::span{host_cloud});

    const warpkey::voxels thinned =
        warpkey::voxel_downsample(ctx, {cloud.values<float>().data(), count, stride}, {.size = 1.0});
    const warpkey::column centroids = warpkey::to_host(ctx, thinned.points);
    std::cout << count << " points in " << thinned.cells() << " cells\n";

    const bool as_expected =
        std::ranges::equal(centroids.values<float>(), std::array{0.5F, 0.25F, 0.25F, -3.5F, 2.0F, 1.0F});
    return as_expected ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}
