// Sorts two arrays in place, then a table, on the GPU if there is one.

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

    const std::array<float, 5> host_times{9.9F, 9.6F, 10.2F, 9.6F, 9.8F};
    const std::array<std::int32_t, 5> host_runners{1, 2, 3, 4, 5};
    const warpkey::table race =
        warpkey::from_host(ctx, {{"time", std::span{host_times}}, {"runner", std::span{host_runners}}});

    // Any memory on the context's device will do, such as that of cudaMalloc.
    const warpkey::buffer time_memory = warpkey::from_host(ctx, std::span{host_times}).release().data;
    const warpkey::buffer runner_memory = warpkey::from_host(ctx, std::span{host_runners}).release().data;
    const std::span times{time_memory.data<float>(), host_times.size()};
    const std::span runners{runner_memory.data<std::int32_t>(), host_runners.size()};

    // Sorting is stable, so runner 2 stays ahead of runner 4.
    warpkey::sort_pairs(ctx, times, runners);
    const warpkey::column ranking = warpkey::to_host(ctx, runners);
    for (const std::int32_t runner : ranking.values<std::int32_t>()) std::cout << "runner " << runner << '\n';

    const warpkey::table slowest_two =
        warpkey::to_host(ctx, warpkey::sort(ctx, race, {{"time", warpkey::direction::descending}}, 2));

    const bool as_expected = std::ranges::equal(ranking.values<std::int32_t>(), std::array{2, 4, 5, 1, 3}) &&
                             std::ranges::equal(slowest_two["runner"].values<std::int32_t>(), std::array{3, 1});
    return as_expected ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}
