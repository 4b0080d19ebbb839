// Where a table keeps what, and in which order a key visits its buckets.
//
// A table is 2^n segments of a prime number of buckets, and a bucket is four slots. A key goes through its segment by
// double hashing, so that one block can fill a segment on chip, and only then through the others.
#pragma once

#include "warpkey/detail/table/words.hpp"

namespace warpkey::detail::tables {

inline constexpr u32 bucket_slots = 4;

/// A fill keeps 12 bytes per slot on chip. Three such segments fit in a processor of an H100, and one on any GPU.
inline constexpr u32 most_segment_buckets = 1531;

// A slot's tag is one of these markers, or else stands for its key. Zeroed memory is an empty table.

/// Never used. The rest of the bucket is empty too, and no key has gone past it.
inline constexpr u32 empty_tag = 0;
inline constexpr u32 erased_tag = 1;
/// A thread is writing the slot.
inline constexpr u32 busy_tag = 2;
/// A key that equals a marker has a side bucket after the last segment, and there this tag.
inline constexpr u32 marker_count = 3;

/// Up to this many steps need no record in `longest_probe`.
inline constexpr u32 short_probe = 8;

/// A share of the table's counts. Threads spread over several, each in a cache line of its own.
struct counters {
  u64 size;
  /// Since the table was last rebuilt.
  u64 erased;
  /// Only the first stripe's is used.
  u32 longest_probe;
  u32 unused[11];
};

inline constexpr u32 counter_stripes = 16;

WARPKEY_PORTABLE constexpr u32 prime_from(u32 number) {
  if (number <= 2) return 2;
  for (u32 divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return prime_from(number + 1);
  }
  return number;
}

struct table_memory {
  void* slots;
  /// A byte per bucket. A key that goes past a bucket sets one bit there, so most misses stop at their first.
  u8* marks;
  counters* stripes;
  u32 stripe_mask;
  u32 segment_bits;
  u32 segment_buckets;
  /// In slots. In shared memory, a bucket's slots lie apart so that threads meet fewer bank conflicts.
  u32 bucket_stride;
  u32 slot_stride;
  /// How many full buckets a search passes without reading their marks. In a sparse table, one is quicker.
  u32 blind_steps;
  /// Whether a GPU reads slots as a stream, which leaves L2 to the marks of a table that is too large for it.
  bool streams_slots;
  /// From this size on, an insert that finds no room nearby gives up.
  i64 capacity;
  u64 seed;
  hasher segment_hash;
  hasher bucket_hash;

  WARPKEY_PORTABLE void set_seed(u64 number, bool is_constant) {
    seed = avalanche(number + 1);
    segment_hash = {seed | 1, is_constant};
    bucket_hash = {avalanche(seed) | 1, is_constant};
  }

  /// Without the side buckets.
  [[nodiscard]] WARPKEY_PORTABLE u32 buckets() const { return segment_buckets << segment_bits; }

  [[nodiscard]] WARPKEY_PORTABLE i64 slot_count() const { return (i64{buckets()} + marker_count) * bucket_slots; }

  [[nodiscard]] WARPKEY_PORTABLE u32 segment_of(u32 hash) const { return scale_hash(hash, 1U << segment_bits); }

  [[nodiscard]] WARPKEY_PORTABLE counters& own_stripe() const {
#ifdef __CUDA_ARCH__
    return stripes[(blockIdx.x + (threadIdx.x / 32)) & stripe_mask];
#else
    // Each thread has a stack of its own.
    return stripes[avalanche(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) >> 16) & stripe_mask];
#endif
  }
};

/// A key's way through the buckets.
class probe {
 public:
  probe() = default;

  WARPKEY_PORTABLE probe(const table_memory& memory, u32 segment_hash, u32 bucket_hash)
      : first_(memory.segment_of(segment_hash) * memory.segment_buckets),
        stride_hash_(bucket_hash * memory.segment_buckets),
        bucket(first_ + scale_hash(bucket_hash, memory.segment_buckets)),
        mark(1U << (segment_hash >> 4 & 7)),
        steps(0) {}

  /// The key's bit in the 32-bit word of marks that holds the bucket's.
  [[nodiscard]] WARPKEY_PORTABLE u32 mark_in_word() const { return mark << (bucket % 4 * 8); }

  /// False after the table's last bucket.
  WARPKEY_PORTABLE bool advance(const table_memory& memory) {
    const u32 length = memory.segment_buckets;
    if (++steps < length) {
      bucket += 1 + scale_hash(stride_hash_, length - 1);
      if (bucket >= first_ + length) bucket -= length;
      return true;
    }
    bucket = first_ + steps;
    if (bucket >= memory.buckets()) bucket -= memory.buckets();
    return steps < memory.buckets();
  }

 private:
  u32 first_;
  u32 stride_hash_;

 public:
  u32 bucket;
  u32 mark;
  u32 steps;
};

/// Keys that are equal where their bits are. Those of up to 8 bytes are their own tags.
template <class Word>
struct plain_keys {
  using word = Word;
  static constexpr bool are_tags = sizeof(Word) <= 8;
  static constexpr reach runs = reach::both;

  [[nodiscard]] WARPKEY_PORTABLE u64 hash(const Word& key, u64 seed) const { return digest(key, seed); }

  [[nodiscard]] WARPKEY_PORTABLE bool equal(const Word& a, const Word& b) const { return a == b; }
};

// Slots leave out what they lack by specialisation, since nvcc 13.0 lays out [[no_unique_address]] wrongly for a GPU.

template <class Tag, class Value>
struct tag_and_value {
  Tag tag;
  Value value;

  [[nodiscard]] WARPKEY_PORTABLE Value read_value() const { return value; }
};

template <class Tag>
struct tag_and_value<Tag, nothing> {
  Tag tag;

  [[nodiscard]] WARPKEY_PORTABLE static nothing read_value() { return {}; }
};

/// Where the key is not the tag, the tag is a part of its hash.
template <class Key, class Value>
struct slot_with_key : tag_and_value<u32, Value> {
  Key key;
};

template <class Keys, class Value>
using slot_fields = std::conditional_t<Keys::are_tags, tag_and_value<typename Keys::word, Value>,
                                       slot_with_key<typename Keys::word, Value>>;

/// A packed slot is read and written in one access.
template <class Keys, class Value>
inline constexpr bool is_packed = Keys::are_tags && sizeof(slot_fields<Keys, Value>) <= 16;

}  // namespace warpkey::detail::tables
