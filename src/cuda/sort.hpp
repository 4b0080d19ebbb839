#pragma once

#include "cuda/backend.hpp"
#include "keys/key_order.hpp"

namespace warpkey::detail::cuda {

void sort(cuda_backend& device, const sort_job& job);

}  // namespace warpkey::detail::cuda
