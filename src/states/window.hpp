// Floats as integers, whose sums are exact and so the same in any order.
#pragma once

#include "core/portable.hpp"

namespace warpkey::detail {

/// A float64 as `mantissa * 2^exponent`. The mantissa of an infinity or a NaN is 0.
struct float_parts {
  u64 mantissa;
  int exponent;
  bool is_finite;

  WK_PORTABLE static float_parts of(u64 bits) {
    const int biased = static_cast<int>(bits >> 52) & 0x7ff;
    const u64 mantissa = (bits & low_bits(52)) | (biased != 0 ? 1ULL << 52 : 0);
    return {biased != 0x7ff ? mantissa : 0, larger(biased, 1) - 1075, biased != 0x7ff};
  }
};

/// The binary digits of a float, or of its square, from that of 2^`low` up.
struct bit_window {
  std::int16_t low;
  /// From 65 to 126.
  u8 bits;
  bool is_square : 1;
  /// Every value is finite and has all its digits here, and `low` is far from the ends of a float's range.
  bool holds_values : 1;

  friend bool operator==(const bit_window&, const bit_window&) = default;

  [[nodiscard]] WK_PORTABLE i128 digits_of(u64 real) const {
    const auto [mantissa, exponent, is_finite] = float_parts::of(real);
    const u128 whole = is_square ? u128{mantissa} * mantissa : mantissa;
    const int shift = (is_square ? 2 * exponent : exponent) - low;
    const u128 moved = shift >= 0 ? whole << smaller(shift, 127) : whole >> smaller(-shift, 127);
    const auto digits = static_cast<i128>(moved & ((u128{low_bits(bits - 64)} << 64) | ~0ULL));
    const i128 sign = is_square ? 0 : static_cast<i64>(real) >> 63;
    return (digits ^ sign) - sign;
  }
};

}  // namespace warpkey::detail
