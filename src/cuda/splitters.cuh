// Splitters in shared memory, as a binary tree stored level by level so that a search meets few bank conflicts.
#pragma once

#include "cuda/collectives.cuh"

namespace warpkey::detail::cuda {

/// Orders by code and then by tie, without a branch.
template <class Word>
__device__ __forceinline__ bool comes_before(Word code, u32 tie, Word other_code, u32 other_tie) {
  if constexpr (sizeof(Word) == 16) {
    return (code < other_code) | ((code == other_code) & (tie < other_tie));
  } else {
    // As one number they take one chain of comparisons.
    using joined = std::conditional_t<sizeof(Word) == 4, u64, u128>;
    constexpr u32 shift = 8 * sizeof(Word);
    return ((joined{code} << shift) | tie) < ((joined{other_code} << shift) | other_tie);
  }
}

template <class Word>
struct splitter_tree {
  static constexpr u32 most_leaves = 256;

  Word* codes;
  u32* ties;
  u32 bits;

  /// `number` counts the splitters in ascending order, from 1 to 2^bits - 1.
  __device__ __forceinline__ void set(u32 number, Word code, u32 tie) const {
    codes[node_of(number)] = code;
    ties[node_of(number)] = tie;
  }

  [[nodiscard]] __device__ __forceinline__ u32 node_of(u32 number) const {
    return ((1U << bits) + number) >> __ffs(static_cast<int>(number));
  }

  /// For each item, how many splitters have a code that is not above its own.
  template <int Items>
  __device__ __forceinline__ void search_codes(const Word (&wanted)[Items], u32 (&leaves)[Items]) const {
    descend(leaves, [&](int item, u32 node) { return codes[node] <= wanted[item]; });
  }

  /// For each item, how many splitters are not above its code and tie.
  template <int Items, class Tie>
  __device__ __forceinline__ void search(const Word (&wanted)[Items], Tie tie_of, u32 (&leaves)[Items]) const {
    descend(leaves,
            [&](int item, u32 node) { return !comes_before(wanted[item], tie_of(item), codes[node], ties[node]); });
  }

 private:
  template <int Items, class GoesRight>
  __device__ __forceinline__ void descend(u32 (&nodes)[Items], GoesRight goes_right) const {
    each_item<Items>(~0U, [&](int item) { nodes[item] = 1; });
#pragma unroll 1
    for (u32 level = 0; level < bits; ++level) {
      each_item<Items>(
          ~0U, [&](int item) { nodes[item] = (2 * nodes[item]) + static_cast<u32>(goes_right(item, nodes[item])); });
    }
    each_item<Items>(~0U, [&](int item) { nodes[item] -= 1U << bits; });
  }
};

template <class Word>
struct code_range {
  Word low;
  Word high;
};

/// The least of a warp's words, found 32 bits at a time from the top.
template <class Word>
__device__ __forceinline__ Word warp_least(Word word) {
  Word least = 0;
  bool is_candidate = true;
#pragma unroll
  for (int shift = (8 * sizeof(Word)) - 32; shift >= 0; shift -= 32) {
    const auto own = static_cast<u32>(word >> shift);
    const u32 part = __reduce_min_sync(all_lanes, is_candidate ? own : ~0U);
    is_candidate &= own == part;
    least |= Word{part} << shift;
  }
  return least;
}

/// The range of the items in `mask` over the whole block. `scratch` has room for 64 words.
template <class Word, int Items>
__device__ __forceinline__ code_range<Word> block_range(const Word (&words)[Items], u32 mask, Word* scratch) {
  Word low = ~Word{0};
  Word high = 0;
  each_item<Items>(mask, [&](int item) {
    low = smaller(low, words[item]);
    high = larger(high, words[item]);
  });
  low = warp_least(low);
  const Word not_high = warp_least<Word>(~high);
  if (lane() == 0) {
    scratch[threadIdx.x / warp_size] = low;
    scratch[warp_size + (threadIdx.x / warp_size)] = not_high;
  }
  __syncthreads();
  const u32 warp = lane() < blockDim.x / warp_size ? lane() : 0;
  const code_range<Word> range{warp_least(scratch[warp]), static_cast<Word>(~warp_least(scratch[warp_size + warp]))};
  __syncthreads();
  return range;
}

}  // namespace warpkey::detail::cuda
