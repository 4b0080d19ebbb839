#pragma once

#include "core/portable.hpp"

namespace warpkey::detail {

/// Folds a word into a running 64-bit hash.
WK_PORTABLE u64 absorb(u64 hash, u64 word) {
  hash = (hash ^ word) * 0xd6e8feb86659fd93;
  return hash ^ (hash >> 29);
}

/// Hashes key words to 32 bits, of which the top ones are best.
class hasher {
 public:
  /// A table filled from one piece of a partition needs another use than the partition's, or its keys would cluster.
  enum class use : u8 { table, pieces, parts };

  hasher() = default;

  WK_PORTABLE hasher(use purpose, bool constant)
      : spread_(0xa0761d6478bd642f + (0x5851f42d4c957f2e * static_cast<u64>(purpose))),
        scramble_(constant ? 0 : 0x846ca68b) {}

  WK_PORTABLE u32 operator()(u64 key) const {
    auto folded = static_cast<u32>((key * spread_) >> 32);
    // A multiplication alone would keep arithmetic progressions regular.
    folded ^= folded >> 15;
    return folded * scramble_;
  }

  WK_PORTABLE u32 operator()(u32 key) const { return (*this)(u64{key}); }

  WK_PORTABLE u32 operator()(u128 key) const {
    return (*this)(absorb(0, static_cast<u64>(key)) + static_cast<u64>(key >> 64));
  }

  [[nodiscard]] WK_PORTABLE bool is_constant() const { return scramble_ == 0; }

 private:
  u64 spread_ = 0;
  u32 scramble_ = 0;
};

}  // namespace warpkey::detail
