// Warp collectives for any trivially copyable type. Nothing here combines a value that is not from the input.
#pragma once

#include "warpkey/detail/lanes.cuh"

namespace warpkey::detail::arrays {

__device__ __forceinline__ int warp_in_block() { return static_cast<int>(threadIdx.x / warp_size); }

template <class T>
inline constexpr int words_in = (sizeof(T) + 3) / 4;

/// A value as 32-bit words.
template <class T>
struct words_of {
  u32 words[words_in<T>] = {};

  words_of() = default;

  __device__ __forceinline__ explicit words_of(const slot<T>& source) { memcpy(words, &source, sizeof(T)); }

  [[nodiscard]] __device__ __forceinline__ slot<T> joined() const {
    slot<T> result;
    memcpy(static_cast<void*>(&result), words, sizeof(T));
    return result;
  }
};

/// The value of the lane `source`, modulo 32.
template <class T>
__device__ __forceinline__ slot<T> from_lane(const slot<T>& value, int source) {
  words_of<T> parts(value);
#pragma unroll
  for (u32& word : parts.words) word = __shfl_sync(all_lanes, word, source);
  return parts.joined();
}

/// Gives each of the first `lanes` lanes the combination of the values up to its own, in order.
template <class T, class Operator>
__device__ __forceinline__ slot<T> warp_scan(slot<T> value, int lanes, const Operator& op) {
#pragma unroll 1
  for (int distance = 1; distance < lanes; distance *= 2) {
    const slot<T> below = from_lane(value, lane() - distance);
    if (lane() >= distance && lane() < lanes) value = slot<T>(op(below.value, value.value));
  }
  return value;
}

/// Gives every lane the combination of the first `lanes` values.
template <class T, class Operator>
__device__ __forceinline__ slot<T> warp_reduce(const slot<T>& value, int lanes, const Operator& op) {
  return from_lane(warp_scan(value, lanes, op), lanes - 1);
}

/// `Count` values in shared memory, which takes no constructors.
template <class T, int Count>
struct shared_slots {
  alignas(T) u8 bytes[Count * sizeof(T)];

  __device__ __forceinline__ slot<T>& operator[](int at) { return reinterpret_cast<slot<T>*>(bytes)[at]; }
};

}  // namespace warpkey::detail::arrays
