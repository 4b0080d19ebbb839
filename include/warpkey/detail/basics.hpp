// The vocabulary of the array templates. Users' files compile these headers, so they include next to nothing.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define WARPKEY_PORTABLE __host__ __device__ __forceinline__
#else
#define WARPKEY_PORTABLE inline
#endif

#ifdef __CUDA_ARCH__
#define WARPKEY_PRAGMA(text) _Pragma(#text)
#define WARPKEY_UNROLL(times) WARPKEY_PRAGMA(unroll times)
#else
#define WARPKEY_UNROLL(times)
#endif

namespace warpkey::detail::arrays {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = unsigned long long;  // the type of CUDA's 64-bit atomics
using i64 = std::int64_t;

/// How many pieces of `length` elements cover `size`.
WARPKEY_PORTABLE constexpr i64 piece_count(i64 size, i64 length) { return (size + length - 1) / length; }

/// The length of a piece that has `left` elements to draw on, which may be negative.
WARPKEY_PORTABLE constexpr int piece_length(i64 left, int length) {
  return left >= length ? length : static_cast<int>(left > 0 ? left : 0);
}

/// Room for a `T` that need have no default constructor.
template <class T>
union slot {
  WARPKEY_PORTABLE slot() : unset() {}

  WARPKEY_PORTABLE slot(const T& value) : value(value) {}

  T value;
  char unset;
};

}  // namespace warpkey::detail::arrays
