// Products as sums of fixed-point logarithms, which are the same in any order and cannot overflow midway.
// A factor adds an error of about 2^-60, which is less than a multiplication would.
#pragma once

#include "tasks/finish.hpp"

namespace warpkey::detail {

/// In the order that lets a group's least and greatest kinds decide its product.
enum class factor_kind : u8 { zero = 1, finite, infinite, not_a_number };

/// Times 2^63. It is even, so that its half is exact.
inline constexpr i64 log_of_two = 0x58b90bfbe8e7bcd6;

/// Splits each size into a power of the root of 2, and a factor near 1. That power is odd just for negative values, so
/// the sum of the exponents tells the sign too.
struct take_logarithms {
  column_ref values;
  /// The natural logarithm of that factor, times 2^63.
  i64* logarithms;
  std::int16_t* exponents;
  factor_kind* kinds;
  /// Becomes 1 for any kind but `finite`.
  u64* has_extremes;

  WK_PORTABLE void operator()(i64 row) const {
    const double value = to_real(values.word(row), values);
    const bool is_ordinary = std::isfinite(value) && value != 0;
    // As `frexp` would, but around 1, and without a call or a branch.
    const double size = is_ordinary ? std::fabs(value) : 1;
    const bool is_tiny = size < 0x1p-1022;
    const auto bits = bits_as<u64>(is_tiny ? size * 0x1p64 : size);
    constexpr u64 root_of_half = 0x3fe6a09e667f3bcd;
    const i64 halvings = static_cast<i64>(bits - root_of_half) >> 52;
    const auto factor = bits_as<double>(bits - (static_cast<u64>(halvings) << 52));
    const int exponent = static_cast<int>(halvings) - (is_tiny ? 64 : 0);
    const int negatives = static_cast<int>(bits_as<u64>(value) >> 63);
    logarithms[row] = logarithm_of(factor) - (negatives * (log_of_two / 2));
    exponents[row] = static_cast<std::int16_t>((2 * exponent) + negatives);
    const factor_kind extreme = value == 0 ? factor_kind::zero : factor_kind::infinite;
    kinds[row] = is_ordinary ? factor_kind::finite : std::isnan(value) ? factor_kind::not_a_number : extreme;
    if (!is_ordinary && values.is_valid(row)) atomic_raise(has_extremes, 1);
  }

 private:
  /// Twice the series of atanh(z), for z = (x - 1) / (x + 1). Only its first term needs more than a float64.
  WK_PORTABLE static i64 logarithm_of(double x) {
    const double above_one = x - 1;
    const double inverse = 1 / (x + 1);
    const double z = above_one * inverse;
    const double z_error = std::fma(-z, above_one, above_one - (2 * z)) * inverse;
    const double square = z * z;
    double series = 0;
    WARPKEY_UNROLL(12)
    for (int power = 25; power >= 3; power -= 2) series = (series + (1.0 / power)) * square;
    const double rest = (z * series) + (z_error * (1 + square));
    return std::llrint(z * 0x1p64) + std::llrint(rest * 0x1p64);
  }
};

struct finish_log_product {
  limb_sums logarithms;
  const u64* exponents;
  /// Null where all are `finite`.
  const u64* least_kinds;
  const u64* greatest_kinds;
  double* output;

  WK_PORTABLE void operator()(i64 group) const {
    const auto exponent = static_cast<i64>(exponents[group]);
    const double size = size_of(group, exponent);
    output[group] = std::isnan(size) || exponent % 2 == 0 ? size : -size;
  }

 private:
  [[nodiscard]] WK_PORTABLE double size_of(i64 group, i64 exponent) const {
    if (least_kinds != nullptr) {
      const bool has_zero = static_cast<factor_kind>(least_kinds[group]) == factor_kind::zero;
      const auto greatest = static_cast<factor_kind>(greatest_kinds[group]);
      if (greatest >= factor_kind::infinite)
        return standard_form(has_zero || greatest == factor_kind::not_a_number ? NAN : INFINITY);
      if (has_zero) return 0;
    }

    const i128 total = logarithms[group] + ((exponent & 1) * (log_of_two / 2));
    // The quotient, rounded down, without a 128-bit division.
    auto halvings = static_cast<i64>(static_cast<double>(static_cast<i64>(total >> 63)) / 0.6931471805599453) - 2;
    i128 left = total - (i128{halvings} * log_of_two);
    for (; left >= log_of_two; left -= log_of_two) ++halvings;
    const auto rest = static_cast<u64>(left);
    // The series of exp, times 2^62.
    u64 power = 1ULL << 62;
    WARPKEY_UNROLL(19)
    for (u32 term = 19; term != 0; --term) power = (1ULL << 62) + (static_cast<u64>((u128{power} * rest) >> 63) / term);
    constexpr i64 beyond_range = 4096;
    const auto scale = static_cast<int>(smaller(larger((exponent >> 1) + halvings, -beyond_range), beyond_range));
    return std::ldexp(static_cast<double>(power), scale - 62);
  }
};

}  // namespace warpkey::detail
