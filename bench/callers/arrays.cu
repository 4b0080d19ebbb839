#include <warpkey/cuda/algorithms.cuh>
#include <warpkey/warpkey.hpp>

bool use(warpkey::context& ctx, std::span<std::uint64_t> keys, std::span<float> values) {
  warpkey::sort_pairs(ctx, keys, values, keys, values);
  const auto count = warpkey::unique_consecutive_by_key(ctx, keys, values, keys, values);
  const float total = warpkey::reduce(ctx, values.first(count), 0.F);
  return warpkey::all_of(ctx, values, [total] __device__(float value) { return value < total; });
}
