// Drops the empty messages of a batch, and turns the others' lengths into offsets, on the GPU if there is one.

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

    const std::array<std::int32_t, 6> host_lengths{5, 0, 3, 0, 0, 4};
    const warpkey::buffer memory = warpkey::from_host(ctx, std::span{host_lengths}).release().data;
    const std::span lengths{memory.data<std::int32_t>(), host_lengths.size()};

    // Both work in place.
    const std::span kept = lengths.first(warpkey::copy_if(ctx, lengths, lengths, warpkey::greater_than(0)));
    warpkey::exclusive_scan(ctx, kept, kept);

    const warpkey::column offsets = warpkey::to_host(ctx, kept);
    for (const std::int32_t offset : offsets.values<std::int32_t>()) std::cout << "offset " << offset << '\n';
    return std::ranges::equal(offsets.values<std::int32_t>(), std::array{0, 5, 8}) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}
