// Summarises an array, on the GPU if there is one. It needs no nvcc.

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

    const std::array<std::int32_t, 4> host_sizes{2'000'000'000, 512, 2'000'000'000, 64};
    const warpkey::column memory = warpkey::from_host(ctx, std::span{host_sizes});
    const std::span sizes = memory.values<std::int32_t>();

    const std::int64_t total = warpkey::sum(ctx, sizes);
    const std::int64_t smallest = warpkey::argmin(ctx, sizes);
    const std::int32_t used_bits = warpkey::reduce(ctx, sizes, 0, warpkey::bit_or{});
    const bool are_positive = warpkey::all_of(ctx, sizes, warpkey::greater_than(0));
    std::cout << "total " << total << ", smallest at " << smallest << '\n';

    return total == 4'000'000'576 && smallest == 3 && used_bits % 64 == 0 && are_positive ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}
