// The toolkit's CUB and Thrust as the peers of the array algorithms. Defined only where `built_with_cuda`.
#pragma once

#include <cstdint>
#include <span>

#include "warpkey/context.hpp"

namespace warpkey::bench {

using words = std::span<std::uint32_t>;

template <class T>
void cub_reduce(context& ctx, std::span<T> values, T* total);

/// Copies the result to pinned memory.
void cub_reduce_to_host(context& ctx, words values, std::uint32_t* total);
void thrust_reduce(context& ctx, words values);

void thrust_all_below(context& ctx, words values, std::uint32_t bound);

void cub_exclusive_sum(context& ctx, words values, words output);

// These leave the count on the device.
void cub_copy_below(context& ctx, words values, words kept, std::uint32_t bound, std::int64_t* count);
void cub_unique(context& ctx, words keys, words kept, std::int64_t* count);

}  // namespace warpkey::bench
