// The toolkit's CUB as the peer of sort and of distinct by key. Defined only where `built_with_cuda`.
#pragma once

#include <cstdint>

#include "device_array.hpp"
#include "warpkey/context.hpp"

namespace warpkey::bench {

struct device_pairs {
  device_array<std::uint64_t> keys;
  device_array<std::uint64_t> values;
};

template <class T>
void cub_sort(context& ctx, const device_array<T>& keys, const device_array<T>& sorted);

void cub_sort_pairs(context& ctx, const device_pairs& input, const device_pairs& sorted);

/// Leaves the count on the device, which spares it a copy that Warpkey pays for.
void cub_sort_then_unique(context& ctx, const device_pairs& input, const device_pairs& kept);

}  // namespace warpkey::bench
