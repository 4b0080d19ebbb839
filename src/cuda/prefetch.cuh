#pragma once

#include "cuda/collectives.cuh"
#include "cuda/status.hpp"

namespace warpkey::detail::cuda {

/// The block asks L2 for rows of an array that it will read after its next barrier.
__device__ __forceinline__ void prefetch_rows(const void* array, u32 stride, row_segment rows) {
  constexpr u32 line_bytes = 128;
  if (array == nullptr) return;
  const u8* first = static_cast<const u8*>(array) + (u64{rows.begin} * stride);
  block_for((rows.end - rows.begin) * stride / line_bytes, [&](u32 line) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(first + (u64{line} * line_bytes)));
  });
}

}  // namespace warpkey::detail::cuda
