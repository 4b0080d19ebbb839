#pragma once

#include "warpkey/detail/execution.hpp"

namespace warpkey::detail::arrays {

template <class Job>
void launch(const context& ctx, void (*kernel)(Job), i64 blocks, int threads, Job job) {
  const auto start = [&](CUstream_st* stream) {
    void* arguments[] = {&job};
    const cudaError_t result = cudaLaunchKernel(reinterpret_cast<const void*>(kernel), dim3(static_cast<u32>(blocks)),
                                                dim3(threads), arguments, 0, stream);
    // It is reported as an exception, and should not surface again in the caller's own checks.
    if (result != cudaSuccess) cudaGetLastError();
    return static_cast<int>(result);
  };
  launch_checked(
      ctx, [](const void* closure, CUstream_st* stream) { return (*static_cast<decltype(&start)>(closure))(stream); },
      &start);
}

}  // namespace warpkey::detail::arrays
