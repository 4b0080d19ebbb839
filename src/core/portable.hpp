// The vocabulary of code that both back ends compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "warpkey/detail/hash.hpp"

#ifdef __CUDACC__
#define WK_PORTABLE __host__ __device__ __forceinline__
#else
#define WK_PORTABLE inline __attribute__((always_inline))
#endif

namespace warpkey::detail {

inline constexpr u64 sign_bit = 1ULL << 63;

template <class T>
WK_PORTABLE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WK_PORTABLE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

WK_PORTABLE constexpr i64 divide_up(i64 value, i64 divisor) { return (value + divisor - 1) / divisor; }

WK_PORTABLE constexpr i64 round_up(i64 value, i64 step) { return divide_up(value, step) * step; }

WK_PORTABLE constexpr u64 low_bits(u32 count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

WK_PORTABLE int count_ones(u64 bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

/// Of a word that is not 0.
WK_PORTABLE int trailing_zeros(u64 bits) {
#ifdef __CUDA_ARCH__
  return __popcll(~bits & (bits - 1));
#else
  return __builtin_ctzll(bits);
#endif
}

template <class Word>
WK_PORTABLE int bits_in(Word word) {
  if constexpr (sizeof(Word) == 16) {
    return word >> 64 != 0 ? 64 + bits_in(static_cast<u64>(word >> 64)) : bits_in(static_cast<u64>(word));
  } else {
#ifdef __CUDA_ARCH__
    return 64 - __clzll(word);
#else
    return word == 0 ? 0 : 64 - __builtin_clzll(word);
#endif
  }
}

/// The first position in [begin, end) that is not `is_before`, which holds for a prefix.
template <class Test>
WK_PORTABLE i64 end_of_prefix(i64 begin, i64 end, Test is_before) {
  while (begin < end) {
    const i64 middle = begin + ((end - begin) / 2);
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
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
  if constexpr (sizeof(T) == 16) {
    return bits_as<T>(__ldcs(static_cast<const ulonglong2*>(address)));
  } else {
    return __ldcs(static_cast<const T*>(address));
  }
#else
  return load<T>(address);
#endif
}

/// For data that should not stay in a GPU's cache.
template <class T>
WK_PORTABLE void store_once(T* address, T value) {
#ifdef __CUDA_ARCH__
  __stcs(address, value);
#else
  *address = value;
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

/// Sets a flag that the host reads once the task is done. It may lie in host memory, which takes no GPU atomics.
WK_PORTABLE void raise_flag(u64* flag) {  // NOLINT(readability-non-const-parameter)
#ifdef __CUDA_ARCH__
  *flag = 1;
#else
  __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

WK_PORTABLE u64 atomic_read(const u64* word) {
#ifdef __CUDA_ARCH__
  return __ldcg(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

/// Makes the word at least `value`.
WK_PORTABLE void atomic_raise(u64* word, u64 value) {  // NOLINT(readability-non-const-parameter)
  u64 found = atomic_read(word);
#ifdef __CUDA_ARCH__
  if (found < value) atomicMax(word, value);
#else
  while (found < value && !__atomic_compare_exchange_n(word, &found, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

template <class T>
WK_PORTABLE void atomic_add(T* total, T value) {
#ifdef __CUDA_ARCH__
  atomicAdd(total, value);
#else
  T found{};
  __atomic_load(total, &found, __ATOMIC_RELAXED);
  for (T sum = found + value;
       !__atomic_compare_exchange(total, &found, &sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
    sum = found + value;
#endif
}

/// Returns what the word held.
WK_PORTABLE u64 atomic_replace(u64* word, u64 expected, u64 value) {  // NOLINT(readability-non-const-parameter)
#ifdef __CUDA_ARCH__
  return atomicCAS(word, expected, value);
#else
  __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

/// `array[index]` for a run-time index, which on a GPU would otherwise move the array out of registers.
template <class T, int Size>
WK_PORTABLE T pick(const T (&array)[Size], int index) {
#ifdef __CUDA_ARCH__
  T value = array[0];
#pragma unroll
  for (int at = 1; at < Size; ++at) value = at == index ? array[at] : value;
  return value;
#else
  return array[index];
#endif
}

/// Hides a value from the GPU optimiser. It would hoist everything derived from a tile out of the loop over columns
/// or states, for every type and operation at once, and run out of registers.
template <class T>
WK_PORTABLE T opaque(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
#endif
  return value;
}

/// The rows that one thread handles at a time: `count` of them, `Stride` apart.
/// Run-time choices of type and operation are made once per tile, not once per row.
template <int Items, int Stride>
struct tile {
  static constexpr int items = Items;
  static constexpr int stride = Stride;
  using mask = std::conditional_t<(Items > 32), u64, u32>;

  u32 first;
  int count;

  /// The rows of [first, end) that fall in the tile.
  WK_PORTABLE static tile within(u32 first, u32 end) {
    const u32 left = smaller<u32>(larger(end, first) - first, Items * Stride);
    return {first, static_cast<int>((left + Stride - 1) / Stride)};
  }

  [[nodiscard]] WK_PORTABLE tile unhoisted() const { return {opaque(first), opaque(count)}; }

  [[nodiscard]] WK_PORTABLE u32 row(int item) const { return first + (item * Stride); }

  [[nodiscard]] WK_PORTABLE mask all() const {
    return Items < 32 ? (1U << count) - 1 : static_cast<mask>(low_bits(count));
  }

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

  /// Calls `visit(first_item, part)` on consecutive smaller tiles.
  template <int PartItems, class Visit>
  WK_PORTABLE void each_part(Visit visit) const {
    static_assert(Items % PartItems == 0);
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int item = 0; item < Items; item += PartItems) {
      visit(item, tile<PartItems, Stride>{row(item), smaller(larger(count - item, 0), PartItems)});
    }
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
