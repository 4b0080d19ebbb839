#pragma once

#include "core/backend.hpp"
#include "keys/key_order.hpp"

namespace warpkey::detail::cpu {

void sort(const backend& device, int threads, const sort_job& job);

}  // namespace warpkey::detail::cpu
