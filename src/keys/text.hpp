// Reads strings and binaries eight bytes at a time.
#pragma once

#include "core/column_ref.hpp"

namespace warpkey::detail {

/// Yields a range's bytes as little-endian words, padded with zeros.
class word_reader {
 public:
#ifdef __CUDA_ARCH__
  // A GPU loads only aligned words. Each one loaded here holds at least one byte of the range.
  __device__ explicit word_reader(byte_range range) : left_(range.size), skew_(bits_as<u64>(range.first) & 7) {
    next_ = range.first - skew_;
    if (left_ > 0) held_ = load<u64>(next_);
  }

  __device__ u64 next() {
    next_ += 8;
    const u64 following = left_ + skew_ > 8 ? load<u64>(next_) : 0;
    u64 word = (held_ >> (8 * skew_)) | (following << 1 << (63 - (8 * skew_)));
    if (left_ < 8) word &= (1ULL << (8 * static_cast<u32>(left_))) - 1;
    held_ = following;
    left_ -= 8;
    return word;
  }
#else
  WK_PORTABLE explicit word_reader(byte_range range) : next_(range.first), left_(range.size) {}

  WK_PORTABLE u64 next() {
    const u8* at = next_;
    const i64 size = smaller<i64>(left_, 8);
    next_ += size;
    left_ -= size;
    if (size == 8) return load<u64>(at);
    // Overlapping loads cover the tail without reading past it.
    if (size >= 4) return load<u32>(at) | (u64{load<u32>(at + size - 4)} << (8 * (size - 4)));
    return at[0] | (u64{at[size / 2]} << (8 * (size / 2))) | (u64{at[size - 1]} << (8 * (size - 1)));
  }
#endif

  /// Must be false when `next` is called.
  [[nodiscard]] WK_PORTABLE bool done() const { return left_ <= 0; }

 private:
  const u8* next_;
  i64 left_;
#ifdef __CUDA_ARCH__
  u32 skew_;
  u64 held_ = 0;
#endif
};

template <int Count>
struct text_words {
  u64 words[Count];
};

/// `size` bytes, at most `8 * Count`, as `word_reader` would give them. Varying sizes cost no branches.
template <int Count>
WK_PORTABLE text_words<Count> leading_words(const u8* first, int size) {
  text_words<Count> text{};
#ifdef __CUDA_ARCH__
  const u32 skew = bits_as<u64>(first) & 7;
  const u32 end = size == 0 ? 0 : skew + size;
  u32 halves[(2 * Count) + 2];
#pragma unroll
  for (int at = 0; at <= Count; ++at) {
    const u64 word = 8 * at < end ? load<u64>(first - skew + (8 * at)) : 0;
    halves[2 * at] = static_cast<u32>(word);
    halves[(2 * at) + 1] = static_cast<u32>(word >> 32);
  }
#pragma unroll
  for (int at = 0; at <= 2 * Count; ++at) halves[at] = skew >= 4 ? halves[at + 1] : halves[at];
#pragma unroll
  for (int at = 0; at < 2 * Count; ++at) {
    const u32 kept = __funnelshift_lc(~0U, 0, larger((8 * size) - (32 * at), 0));
    text.words[at / 2] |= u64{__funnelshift_r(halves[at], halves[at + 1], 8 * skew) & kept} << (32 * (at % 2));
  }
#else
  if (size < 8) return {{size != 0 ? word_reader({first, size}).next() : 0}};
  for (int at = 0; at < Count; ++at) {
    // A load that would pass the end overlaps the one before instead.
    const int overlap = larger((8 * at) + 8 - size, 0);
    text.words[at] = (load<u64>(first + (8 * at) - overlap) >> (8 * overlap % 64)) & -u64{overlap < 8};
  }
#endif
  return text;
}

/// The start of a string, which is the whole of most keys.
struct text_head : text_words<3> {
  static constexpr int bytes = 24;

  WK_PORTABLE static text_head of(byte_range text) {
    return {leading_words<3>(text.first, static_cast<int>(smaller<i64>(text.size, bytes)))};
  }

  WK_PORTABLE bool operator==(const text_head& other) const {
    return ((words[0] ^ other.words[0]) | (words[1] ^ other.words[1]) | (words[2] ^ other.words[2])) == 0;
  }

  /// Folds the words of `text`, whose head this is, into a hash by `mix(hash, word)`. Its size is left to the caller.
  template <class Mix>
  WK_PORTABLE u64 fold(u64 hash, byte_range text, Mix mix) const {
    for (const u64 word : words) hash = mix(hash, word);
    if (text.size <= bytes) return hash;
    for (word_reader rest({text.first + bytes, text.size - bytes}); !rest.done();) hash = mix(hash, rest.next());
    return hash;
  }

  [[nodiscard]] WK_PORTABLE u64 fold(u64 hash, byte_range text) const {
    return fold(hash, text, [](u64 sum, u64 word) { return absorb(sum, word); });
  }
};

WK_PORTABLE bool bytes_equal(byte_range a, byte_range b) {
  if (a.size != b.size) return false;
#ifndef __CUDA_ARCH__
  return a.size <= text_head::bytes ? text_head::of(a) == text_head::of(b) : memcmp(a.first, b.first, a.size) == 0;
#else
  word_reader left(a);
  word_reader right(b);
  u64 difference = 0;
  while (!left.done()) difference |= left.next() ^ right.next();
  return difference == 0;
#endif
}

/// The number of leading bytes that are equal.
WK_PORTABLE i64 common_prefix(byte_range a, byte_range b) {
  const i64 size = smaller(a.size, b.size);
  word_reader left({a.first, size});
  word_reader right({b.first, size});
  for (i64 at = 0; at < size; at += 8) {
    const u64 difference = left.next() ^ right.next();
    if (difference != 0) return at + (trailing_zeros(difference) / 8);
  }
  return size;
}

/// Negative, zero or positive, by unsigned bytes and then by length.
WK_PORTABLE int compare_bytes(byte_range a, byte_range b) {
  const i64 at = common_prefix(a, b);
  return (at < a.size ? load<u8>(a.first + at) : -1) - (at < b.size ? load<u8>(b.first + at) : -1);
}

}  // namespace warpkey::detail
