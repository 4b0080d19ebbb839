#pragma once

#include "cuda/collectives.cuh"
#include "cuda/status.hpp"

namespace warpkey::detail::cuda {

/// Asks L2 for one 128-byte line of some rows that will be read later, if the array exists and they are that long.
__device__ __forceinline__ void prefetch_rows(const void* array, u32 stride, row_segment rows, u32 line) {
  const u32 offset = line * 128;
  if (array != nullptr && offset < (rows.end - rows.begin) * stride)
    prefetch(static_cast<const u8*>(array) + (u64{rows.begin} * stride) + offset);
}

}  // namespace warpkey::detail::cuda
