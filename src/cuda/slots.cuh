// Claiming slots, shared by every table.
#pragma once

#include "cuda/atomics.cuh"
#include "cuda/status.hpp"

namespace warpkey::detail::cuda {

inline constexpr u32 no_slot = ~0U;

template <class Word>
__device__ __forceinline__ constexpr Word empty_key() {
  if constexpr (sizeof(Word) == 4) {
    return narrow_empty_marker;
  } else {
    return static_cast<Word>((u128{empty_marker} << 64) | empty_marker);
  }
}

/// True of the marker; for 128 bits also of a slot that is half claimed.
template <class Word>
__device__ __forceinline__ bool has_marker(Word key) {
  if constexpr (sizeof(Word) == 16) {
    return static_cast<u64>(key) == empty_marker || static_cast<u64>(key >> 64) == empty_marker;
  } else {
    return key == empty_key<Word>();
  }
}

struct claims {
  /// The items whose slot now holds their key.
  u32 ours;
  /// Those of them that filled it.
  u32 added;
};

/// Tries to put the keys in `mask` into their slots, with all the attempts in flight together.
template <class Memory, class Word, int Items>
__device__ __forceinline__ claims claim_each(Word* keys, const u32 (&slots)[Items], const Word (&wanted)[Items],
                                             u32 mask) {
  // A 128-bit key is claimed in halves. Whoever matches the low one may complete the slot, so nobody waits.
  using part = std::conditional_t<sizeof(Word) == 4, u32, u64>;
  u32 filled = 0;
#pragma unroll
  for (u32 half = 0; half < (sizeof(Word) == 16 ? 2 : 1); ++half) {
    const auto part_of = [&](int item) { return static_cast<part>(wanted[item] >> (64 * half)); };
    part found[Items];
    each_item<Items>(~0U, [&](int item) {
      part* target = reinterpret_cast<part*>(keys + slots[item]) + half;
      found[item] = Memory::replace_if(has_item(mask, item), target, empty_key<part>(), part_of(item));
    });
    filled = items_where<Items>([&](int item) { return found[item] == empty_key<part>(); });
    mask &= filled | items_where<Items>([&](int item) { return found[item] == part_of(item); });
  }
  return {mask, mask & filled};
}

/// Ends a step: the last block to get here reports. Thread 0 calls it after the block's last change to the status.
__device__ inline void report_if_last(step_status* status, u64* signal) {
  __threadfence();
  if (atomicInc(&status->finished_blocks, gridDim.x - 1) != gridDim.x - 1) return;
  __threadfence();
  const auto [is_outside_plan, has_overflowed, groups, deferred_pieces] =
      __ldcg(reinterpret_cast<const uint4*>(status));
  *signal = bits_as<u64>(step_outcome{groups, is_outside_plan != 0, has_overflowed != 0, deferred_pieces != 0, true});
}

}  // namespace warpkey::detail::cuda
