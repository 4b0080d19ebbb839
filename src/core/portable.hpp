// The vocabulary of code that both back ends compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#ifdef __CUDACC__
#define WK_PORTABLE __host__ __device__ __forceinline__
#define WK_PORTABLE_CALL __host__ __device__ __noinline__ inline
#else
#define WK_PORTABLE inline __attribute__((always_inline))
#define WK_PORTABLE_CALL inline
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

inline constexpr u64 sign_bit = 1ULL << 63;

template <class To, class From>
WK_PORTABLE To bits_as(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

template <class T>
WK_PORTABLE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WK_PORTABLE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

WK_PORTABLE constexpr i64 divide_up(i64 value, i64 divisor) { return (value + divisor - 1) / divisor; }

WK_PORTABLE constexpr u64 low_bits(u32 count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

/// Maps a hash evenly to [0, range) by its top bits.
WK_PORTABLE u32 scale_hash(u32 hash, u32 range) {
#ifdef __CUDA_ARCH__
  return __umulhi(hash, range);
#else
  return static_cast<u32>(u64{hash} * range >> 32);
#endif
}

WK_PORTABLE int count_ones(u64 bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

/// Reads column data. On the host it may be unaligned; on a GPU validation has checked that it is not.
template <class T>
WK_PORTABLE T load(const void* address) {
#ifdef __CUDA_ARCH__
  return __ldg(static_cast<const T*>(address));
#else
  T value;
  memcpy(&value, address, sizeof value);
  return value;
#endif
}

/// Like `load`, for data that is read once and should not push tables out of the cache.
template <class T>
WK_PORTABLE T load_once(const void* address) {
#ifdef __CUDA_ARCH__
  return __ldcs(static_cast<const T*>(address));
#else
  return load<T>(address);
#endif
}

/// Writes the low `width` bytes (1, 2, 4 or 8) of `value` as element `index` of an array.
WK_PORTABLE void store_word(void* array, i64 index, u32 width, u64 value) {
  switch (width) {
    case 8: static_cast<u64*>(array)[index] = value; break;
    case 4: static_cast<u32*>(array)[index] = static_cast<u32>(value); break;
    case 2: static_cast<u16*>(array)[index] = static_cast<u16>(value); break;
    default: static_cast<u8*>(array)[index] = static_cast<u8>(value);
  }
}

WK_PORTABLE void atomic_or(u64* word, u64 bits) {  // NOLINT(readability-non-const-parameter)
#ifdef __CUDA_ARCH__
  atomicOr(word, bits);
#else
  __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
#endif
}

/// The rows that one thread handles at a time: `count` of them, `Stride` apart.
/// Run-time choices of type and operation are made once per tile, not once per row.
template <int Items, int Stride>
struct tile {
  static constexpr int items = Items;
  static constexpr int stride = Stride;
  using mask = std::conditional_t<(Items > 32), u64, u32>;

  i64 first;
  int count;

  /// The rows of [first, end) that fall in the tile.
  WK_PORTABLE static tile within(i64 first, i64 end) {
    const auto left = static_cast<int>(smaller<i64>(larger<i64>(end - first, 0), i64{Items} * Stride));
    return {first, (left + Stride - 1) / Stride};
  }

  [[nodiscard]] WK_PORTABLE i64 row(int item) const { return first + (i64{item} * Stride); }

  [[nodiscard]] WK_PORTABLE mask all() const { return static_cast<mask>(low_bits(count)); }

  template <class Visit>
  WK_PORTABLE void each(Visit visit) const {
#ifdef __CUDA_ARCH__
#pragma unroll
    for (int item = 0; item < Items; ++item) {
      if (item < count) visit(item);
    }
#else
    for (int item = 0; item < count; ++item) visit(item);
#endif
  }

  /// Transforms one word per row. A GPU does the unused items too, which is cheaper than testing them.
  template <class Word, class Transform>
  WK_PORTABLE void map(Word (&words)[Items], Transform transform) const {
#ifdef __CUDA_ARCH__
#pragma unroll
    for (int item = 0; item < Items; ++item) words[item] = transform(words[item]);
#else
    for (int item = 0; item < count; ++item) words[item] = transform(words[item]);
#endif
  }
};

}  // namespace warpkey::detail
