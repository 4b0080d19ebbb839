// The vocabulary of the public templates. Users' files compile these headers, so they include next to nothing.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define WARPKEY_PORTABLE __host__ __device__ __forceinline__
#else
#define WARPKEY_PORTABLE inline
#endif

// Before a portable template that calls a functor, which may exist on one side only.
#ifdef __NVCC__
#define WARPKEY_CALLS_FUNCTOR _Pragma("nv_exec_check_disable")
#else
#define WARPKEY_CALLS_FUNCTOR
#endif

#ifdef __CUDA_ARCH__
#define WARPKEY_PRAGMA(text) _Pragma(#text)
#define WARPKEY_UNROLL(times) WARPKEY_PRAGMA(unroll times)
#else
#define WARPKEY_UNROLL(times)
#endif

namespace warpkey::detail {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = unsigned long long;  // the type of CUDA's 64-bit atomics
using i32 = std::int32_t;
using i64 = std::int64_t;
using u128 = __uint128_t;
using i128 = __int128_t;

template <class To, class From>
WARPKEY_PORTABLE To bits_as(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

namespace arrays {

/// Which back ends a functor can run on.
enum class reach : u8 { both, gpu_only };

/// The base of functors that run on both.
struct portable_functor {};

/// How many pieces of `length` elements cover `size`.
WARPKEY_PORTABLE constexpr i64 piece_count(i64 size, i64 length) { return (size + length - 1) / length; }

/// The length of a piece that has `left` elements to draw on, which may be negative.
WARPKEY_PORTABLE constexpr int piece_length(i64 left, int length) {
  return left >= length ? length : static_cast<int>(left > 0 ? left : 0);
}

/// How many elements a loop over shared memory reads at once. Each batch queues behind the copies in flight.
template <class T>
inline constexpr int reads_at_once = sizeof(T) <= 2 ? 16 : (sizeof(T) <= 4 ? 8 : 4);

/// The elements that one thread takes in a row: `count` of them, at least one, `Stride` apart.
template <int Stride>
struct strand {
  const void* data;
  int count;
  /// The position of the first in the whole array.
  i64 first;

  template <class T>
  [[nodiscard]] WARPKEY_PORTABLE const T& at(int item) const {
    return static_cast<const T*>(data)[item * Stride];
  }

  [[nodiscard]] WARPKEY_PORTABLE i64 position(int item) const { return first + (item * Stride); }
};

/// Room for a `T` that need have no default constructor.
template <class T>
union slot {
  WARPKEY_PORTABLE slot() : unset() {}

  WARPKEY_PORTABLE slot(const T& value) : value(value) {}

  T value;
  u8 unset[sizeof(T)];
};

}  // namespace arrays
}  // namespace warpkey::detail
