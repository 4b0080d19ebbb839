// A thread's place in its warp, in blocks of one dimension.
#pragma once

#include "warpkey/detail/basics.hpp"

namespace warpkey::detail {

inline constexpr int warp_size = 32;
inline constexpr u32 all_lanes = ~0U;

__device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x % warp_size); }

__device__ __forceinline__ u32 lanes_below() {
  u32 mask = 0;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(mask));
  return mask;
}

/// Tells the compiler that a warp's lanes agree on a value, which spares it from tracking divergence.
template <class T>
__device__ __forceinline__ T uniform(T value) {
  return __shfl_sync(all_lanes, value, 0);
}

}  // namespace warpkey::detail
