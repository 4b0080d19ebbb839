// Totals sales by shop, on the GPU if there is one.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <span>

#include "warpkey/warpkey.hpp"

namespace {

int run() {
  const std::array<std::int32_t, 5> shop{7, 3, 7, 9, 3};
  const std::array<double, 5> price{1.5, 2.0, 4.0, 8.0, 0.25};

  warpkey::context ctx = warpkey::cuda_device_count() > 0 ? warpkey::context::cuda() : warpkey::context::cpu();

  // Data that is already on the device needs no copy: make a table_view of it.
  const warpkey::table sales = warpkey::from_host(ctx, {{"shop", std::span{shop}}, {"price", std::span{price}}});
  const warpkey::table on_device = warpkey::group_by(ctx, sales, {"shop"}, {{"total", "price", warpkey::agg::sum}},
                                                     warpkey::group_order::first_seen);
  const warpkey::table result = warpkey::to_host(ctx, on_device);

  const std::span shops = result["shop"].values<std::int32_t>();
  const std::span totals = result["total"].values<double>();
  for (std::size_t row = 0; row < shops.size(); ++row) {
    std::cout << "shop " << shops[row] << ": " << totals[row] << '\n';
  }

  const bool as_expected =
      std::ranges::equal(shops, std::array{7, 3, 9}) && std::ranges::equal(totals, std::array{5.5, 2.25, 8.0});
  return as_expected ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

int main() {
  try {
    return run();
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}
