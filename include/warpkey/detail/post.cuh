// Passes values from a running kernel to other blocks and to the host.
//
// Each 32 bits of a value are posted in a word of their own, beside a tag. A reader that finds the same tag in all of
// them has the whole value, so neither side needs a fence.
#pragma once

#include "warpkey/detail/execution.hpp"
#include "warpkey/detail/warp.cuh"

namespace warpkey::detail::arrays {

/// `tag` is not 0.
template <class T>
__device__ __forceinline__ void post(volatile u64* board, const slot<T>& value, u32 tag) {
  const words_of<T> parts(value);
#pragma unroll
  for (int word = 0; word < words_in<T>; ++word) board[word] = u64{tag} << 32 | parts.words[word];
}

/// Returns the value's tag, or 0 if there is no whole value yet.
template <class T>
__device__ __forceinline__ u32 read_post(const volatile u64* board, slot<T>& value) {
  words_of<T> parts;
  u32 tag = 0;
#pragma unroll
  for (int word = 0; word < words_in<T>; ++word) {
    const u64 posted = board[word];
    parts.words[word] = static_cast<u32>(posted);
    tag = word == 0 || tag == posted >> 32 ? static_cast<u32>(posted >> 32) : 0;
  }
  value = parts.joined();
  return tag;
}

/// Waits for a value, and clears its words.
template <class T>
__device__ __forceinline__ T take_post(volatile u64* board) {
  slot<T> value;
  while (read_post(board, value) == 0) {
  }
#pragma unroll
  for (int word = 0; word < words_in<T>; ++word) board[word] = 0;
  return value.value;
}

/// Takes a kernel's `results` to their destination. Make it before the launch, and call `await` after.
template <class Results>
class outlet {
 public:
  static_assert(words_in<Results> <= most_posted_words, "the result is too large");

  outlet(const context& ctx, const destination& to)
      : to_(to), board_(to.waits ? expect_post(ctx, words_in<Results>) : nullptr) {}

  __device__ __forceinline__ void put(const Results& values) const {
    if (to_.waits) {
      post<Results>(board_, values, 1);
    } else {
      values.store(to_);
    }
  }

  void await(const context& ctx) const {
    if (!to_.waits) return;
    slot<Results> values;
    await_post(ctx, words_in<Results>, &values, sizeof values);
    values.value.store(to_);
  }

 private:
  destination to_;
  u64* board_;
};

}  // namespace warpkey::detail::arrays
