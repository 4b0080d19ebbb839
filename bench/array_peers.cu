#include "array_peers.hpp"

#include <thrust/execution_policy.h>
#include <thrust/logical.h>
#include <thrust/reduce.h>

#include <cstddef>
#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <memory>

#include "cub_call.cuh"

namespace warpkey::bench {
namespace {

using std::uint32_t;

/// Spares Thrust a `cudaMalloc` in each call.
struct pool_for_thrust {
  using value_type = char;

  std::shared_ptr<allocator> pool;
  stream_handle stream;

  explicit pool_for_thrust(const context& ctx) : pool(default_allocator(ctx.location())), stream(ctx.stream()) {}

  [[nodiscard]] char* allocate(std::size_t bytes) const { return static_cast<char*>(pool->allocate(bytes, stream)); }

  void deallocate(char* memory, std::size_t bytes) const { pool->deallocate(memory, bytes, stream); }
};

struct below {
  uint32_t bound;

  __host__ __device__ bool operator()(uint32_t value) const { return value < bound; }
};

}  // namespace

template <class T>
void cub_reduce(context& ctx, std::span<T> values, T* total) {
  call_cub(ctx, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceReduce::Sum(storage, bytes, values.data(), total, static_cast<int>(values.size()), stream);
  });
}

template void cub_reduce(context&, std::span<std::uint8_t>, std::uint8_t*);
template void cub_reduce(context&, std::span<std::uint16_t>, std::uint16_t*);
template void cub_reduce(context&, words, uint32_t*);
template void cub_reduce(context&, std::span<std::uint64_t>, std::uint64_t*);
template void cub_reduce(context&, std::span<__uint128_t>, __uint128_t*);

void cub_reduce_to_host(context& ctx, words values, uint32_t* total) {
  static void* const pinned = [] {
    void* memory = nullptr;
    require_success(cudaMallocHost(&memory, sizeof(uint32_t)));
    return memory;
  }();
  cub_reduce(ctx, values, total);
  require_success(cudaMemcpyAsync(pinned, total, sizeof *total, cudaMemcpyDeviceToHost, ctx.stream()));
}

void thrust_reduce(context& ctx, words values) {
  pool_for_thrust pool(ctx);
  thrust::reduce(thrust::cuda::par_nosync(pool).on(ctx.stream()), values.data(), values.data() + values.size());
}

void thrust_all_below(context& ctx, words values, uint32_t bound) {
  pool_for_thrust pool(ctx);
  thrust::all_of(thrust::cuda::par_nosync(pool).on(ctx.stream()), values.data(), values.data() + values.size(),
                 below{bound});
}

void cub_exclusive_sum(context& ctx, words values, words output) {
  call_cub(ctx, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, values.data(), output.data(), static_cast<int>(values.size()),
                                         stream);
  });
}

void cub_copy_below(context& ctx, words values, words kept, uint32_t bound, std::int64_t* count) {
  call_cub(ctx, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::If(storage, bytes, values.data(), kept.data(), count, std::ssize(values), below{bound},
                                 stream);
  });
}

void cub_unique(context& ctx, words keys, words kept, std::int64_t* count) {
  call_cub(ctx, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::Unique(storage, bytes, keys.data(), kept.data(), count, std::ssize(keys), stream);
  });
}

}  // namespace warpkey::bench
