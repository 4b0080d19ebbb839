// Totals, then deduplicates, pairs whose keys are not sorted, on the GPU if there is one.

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

    const std::array<std::int32_t, 5> host_sensors{7, 3, 7, 9, 3};
    const std::array<double, 5> host_readings{1.5, 2.0, 4.0, 8.0, 0.25};

    // Any memory on the context's device will do, such as that of cudaMalloc.
    const warpkey::buffer sensor_memory = warpkey::from_host(ctx, std::span{host_sensors}).release().data;
    const warpkey::buffer reading_memory = warpkey::from_host(ctx, std::span{host_readings}).release().data;
    const std::span sensors{sensor_memory.data<std::int32_t>(), host_sensors.size()};
    const std::span readings{reading_memory.data<double>(), host_readings.size()};

    const warpkey::table totals =
        warpkey::to_host(ctx, warpkey::reduce_by_key(ctx, sensors, readings, warpkey::agg::sum));

    // Each sensor's first reading moves to the front.
    const std::int64_t kept = warpkey::distinct_by_key(ctx, sensors, readings);
    const warpkey::column first_readings = warpkey::to_host(ctx, readings.first(kept));
    std::cout << kept << " sensors\n";

    const bool as_expected = std::ranges::equal(totals["value"].values<double>(), std::array{5.5, 2.25, 8.0}) &&
                             std::ranges::equal(first_readings.values<double>(), std::array{1.5, 2.0, 8.0});
    return as_expected ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}
