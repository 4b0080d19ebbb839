// Finds the range of some readings with a type and lambdas of its own. Compile it with nvcc --extended-lambda.

#include <array>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <span>

#include "warpkey/cuda/algorithms.cuh"
#include "warpkey/warpkey.hpp"

struct range {
  float low;
  float high;
};

int main() {
  try {
    warpkey::context ctx = warpkey::cuda_device_count() > 0 ? warpkey::context::cuda() : warpkey::context::cpu();

    const std::array<float, 5> host_readings{3.5F, -1, 8, 2, 0.25F};
    const warpkey::column memory = warpkey::from_host(ctx, std::span{host_readings});
    const std::span readings = memory.values<float>();

    // These run on either back end. A __device__ lambda needs a GPU.
    const auto merge = [] __host__ __device__(range a, range b) {
      return range{fminf(a.low, b.low), fmaxf(a.high, b.high)};
    };
    const auto alone = [] __host__ __device__(float reading) { return range{reading, reading}; };
    const auto is_whole = [] __host__ __device__(float reading) { return reading == floorf(reading); };

    const range all = warpkey::transform_reduce(ctx, readings, range{INFINITY, -INFINITY}, merge, alone);
    const auto whole = warpkey::count_if(ctx, readings, is_whole);
    std::cout << "from " << all.low << " to " << all.high << ", " << whole << " whole\n";
    return all.low == -1 && all.high == 8 && whole == 3 ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}
