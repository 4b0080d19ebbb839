// Warp and block collectives on bare intrinsics, which compile seconds sooner than CUB's.
#pragma once

#include "core/portable.hpp"
#include "warpkey/detail/lanes.cuh"

namespace warpkey::detail::cuda {

__device__ __forceinline__ bool warp_any(bool condition) { return __any_sync(all_lanes, condition); }

__device__ __forceinline__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

__device__ __forceinline__ bool has_item(u32 mask, int item) { return (mask >> item & 1) != 0; }

/// The mask of the items for which `test` holds, as straight-line code.
template <int Items, class Test>
__device__ __forceinline__ u32 items_where(Test test) {
  u32 mask = 0;
#pragma unroll
  for (int item = 0; item < Items; ++item) {
    if (test(item)) mask |= 1U << item;
  }
  return mask;
}

template <int Items, class Visit>
__device__ __forceinline__ void each_item(u32 mask, Visit visit) {
#pragma unroll
  for (int item = 0; item < Items; ++item) {
    if (has_item(mask, item)) visit(item);
  }
}

template <class T>
__device__ __forceinline__ T* dynamic_shared() {
  extern __shared__ __align__(16) u8 shared_bytes[];
  return reinterpret_cast<T*>(shared_bytes);
}

template <class T>
__device__ __forceinline__ T warp_inclusive_sum(T value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T below = __shfl_up_sync(all_lanes, value, distance);
    if (lane() >= distance) value += below;
  }
  return value;
}

/// Combines the values of those `lanes` that have equal keys into the lowest of them, for which it returns true.
template <class Operation>
__device__ __forceinline__ bool fold_among_lanes(u32 lanes, u64 key, u64& value, Operation /*operation*/) {
  u32 peers = __match_any_sync(lanes, key);
  u32 rank = __popc(peers & lanes_below());
  const bool leads = rank == 0;
  peers &= ~lanes_below() << 1;
  // Each round, a lane takes the value of its next peer, and those of odd rank drop out.
#pragma unroll 1
  for (; __any_sync(lanes, peers != 0); rank /= 2) {
    const u64 next = __shfl_sync(lanes, value, peers != 0 ? __ffs(static_cast<int>(peers)) - 1 : lane());
    if (peers != 0) value = Operation::apply(value, next);
    peers &= __ballot_sync(lanes, rank % 2 == 0);
  }
  return leads;
}

template <class T>
struct prefix_sum {
  T before;
  T total;
};

/// All threads of the block must call it, and pass a barrier before they call it again.
template <class T>
__device__ __forceinline__ prefix_sum<T> block_prefix_sum(T value) {
  __shared__ T warp_totals[warp_size];
  const u32 warp = threadIdx.x / warp_size;
  const T inclusive = warp_inclusive_sum(value);
  if (lane() == warp_size - 1) warp_totals[warp] = inclusive;
  __syncthreads();
  const T own = lane() < blockDim.x / warp_size ? warp_totals[lane()] : 0;
  const T warps = warp_inclusive_sum(own);
  return {__shfl_sync(all_lanes, warps - own, warp) + inclusive - value, __shfl_sync(all_lanes, warps, warp_size - 1)};
}

/// Calls `visit(index)` for this thread's share of [0, count) in its block.
template <class Visit>
__device__ __forceinline__ void block_for(u32 count, Visit visit) {
#pragma unroll 1
  for (u32 index = threadIdx.x; index < count; index += blockDim.x) visit(index);
}

}  // namespace warpkey::detail::cuda
