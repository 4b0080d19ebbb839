#include "cub_sort.hpp"

#include <cstddef>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

#include "cub_call.cuh"

namespace warpkey::bench {

// Sizes are passed as `int`, which gives CUB its fastest kernels.

template <class T>
void cub_sort(context& ctx, const device_array<T>& keys, const device_array<T>& sorted) {
  call_cub(ctx, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortKeys(storage, bytes, keys.data(), sorted.data(), static_cast<int>(keys.size()), 0,
                                          8 * sizeof(T), stream);
  });
}

template void cub_sort(context&, const device_array<std::uint8_t>&, const device_array<std::uint8_t>&);
template void cub_sort(context&, const device_array<std::uint32_t>&, const device_array<std::uint32_t>&);
template void cub_sort(context&, const device_array<std::uint64_t>&, const device_array<std::uint64_t>&);
template void cub_sort(context&, const device_array<float>&, const device_array<float>&);
template void cub_sort(context&, const device_array<double>&, const device_array<double>&);

void cub_sort_pairs(context& ctx, const device_pairs& input, const device_pairs& sorted) {
  call_cub(ctx, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, input.keys.data(), sorted.keys.data(), input.values.data(),
                                           sorted.values.data(), static_cast<int>(input.keys.size()), 0, 64, stream);
  });
}

void cub_sort_then_unique(context& ctx, const device_pairs& input, const device_pairs& kept) {
  const std::int64_t rows = input.keys.size();
  const device_pairs sorted{{ctx, rows}, {ctx, rows}};
  const device_array<int> count(ctx, 1);
  cub_sort_pairs(ctx, input, sorted);
  call_cub(ctx, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::UniqueByKey(storage, bytes, sorted.keys.data(), sorted.values.data(), kept.keys.data(),
                                          kept.values.data(), count.data(), static_cast<int>(rows), stream);
  });
}

}  // namespace warpkey::bench
