// What a random sample of rows says about the keys.
#pragma once

#include "keys/packed_key.hpp"

namespace warpkey::detail {

/// Picks rows at random without repeats, so that the estimate does not depend on how the input is ordered.
struct sample_rows {
  static constexpr i64 most = 32768;

  i64 population;
  i64 count;
  u32 bits;

  static sample_rows of(i64 population, i64 wanted);

  /// A permutation of the next power of two, followed until it lands on a row.
  [[nodiscard]] WK_PORTABLE i64 row(i64 pick) const {
    auto position = static_cast<u64>(pick);
    do {
      for (int round = 0; round < 3; ++round) {
        position = ((position * 0x2c1b3c6d) + 0x297a2d39) & low_bits(bits);
        position ^= position >> ((bits + 1) / 2);
      }
    } while (position >= static_cast<u64>(population));
    return static_cast<i64>(position);
  }
};

/// Of ordered codes, or of the lengths of strings. Empty where `low > high`.
struct value_range {
  u64 low = ~0ULL;
  u64 high = 0;

  /// Empty for a null.
  WK_PORTABLE static value_range at(const column_ref& part, i64 row) {
    if (!part.is_valid(row)) return {};
    const u64 value = part.kind == value_kind::bytes ? part.bytes(row).size : ordered_at(part, row);
    return {value, value};
  }

  WK_PORTABLE void include(value_range other) {
    low = smaller(low, other.low);
    high = larger(high, other.high);
  }
};

/// How often the sampled keys occur.
struct key_frequencies {
  u32 distinct = 0;
  u32 once = 0;
  u32 twice = 0;
  u32 thrice = 0;
  u32 commonest = 0;

  WK_PORTABLE static key_frequencies of_key(u32 occurrences) {
    return {occurrences > 0, occurrences == 1, occurrences == 2, occurrences == 3, occurrences};
  }

  WK_PORTABLE void include(const key_frequencies& other) {
    distinct += other.distinct;
    once += other.once;
    twice += other.twice;
    thrice += other.thrice;
    commonest = larger(commonest, other.commonest);
  }
};

struct key_sample {
  key_frequencies frequencies;
  /// Of the first parts: a key with more is wide whatever their ranges.
  value_range ranges[packed_key::capacity];
};

/// Only ever affects speed.
struct group_estimate {
  i64 groups = 0;
  /// What the sample leaves unlikely to be passed.
  i64 most = 0;
  /// False where there was no sample, and `groups` is just the number of rows.
  bool is_sampled = false;
  /// Some keys are far commoner than the rest.
  bool is_skewed = false;
  /// Keys get ever rarer, so that `groups` may be several times too high or too low.
  bool has_long_tail = false;
};

group_estimate estimate_groups(const key_frequencies& seen, const sample_rows& rows);

}  // namespace warpkey::detail
