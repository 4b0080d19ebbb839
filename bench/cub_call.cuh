// CUB's two-call protocol, with temporary storage from the pool that Warpkey uses.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <stdexcept>
#include <string>

#include "warpkey/context.hpp"

namespace warpkey::bench {

inline void require_success(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("the peer failed: ") + cudaGetErrorString(status));
}

/// `call` takes the storage, its size and the stream.
template <class Call>
void call_cub(context& ctx, const Call& call) {
  std::size_t bytes = 0;
  require_success(call(nullptr, bytes, ctx.stream()));
  const buffer storage = ctx.allocate(bytes);
  require_success(call(storage.data<void>(), bytes, ctx.stream()));
}

}  // namespace warpkey::bench
