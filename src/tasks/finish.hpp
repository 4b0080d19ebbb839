// Tasks that turn states into results.
#pragma once

#include <cmath>

#include "states/real.hpp"

namespace warpkey::detail {

/// A signed integer of 192 bits: enough for any sum of 128-bit values.
struct exact_total {
  u64 low;
  i128 high;

  [[nodiscard]] WK_PORTABLE bool fits_128_bits() const { return high == static_cast<i64>(high); }

  [[nodiscard]] WK_PORTABLE i128 narrowed() const { return static_cast<i128>((static_cast<u128>(high) << 64) | low); }

  [[nodiscard]] WK_PORTABLE double to_real() const {
    // Negating first keeps small negative totals from cancelling.
    const bool negative = high < 0;
    const u64 bottom = negative ? 0 - low : low;
    const u128 top = negative ? ~static_cast<u128>(high) + static_cast<u128>(low == 0) : static_cast<u128>(high);
    const double upper =
        (static_cast<double>(static_cast<u64>(top >> 64)) * 0x1p64) + static_cast<double>(static_cast<u64>(top));
    const double magnitude = (upper * 0x1p64) + static_cast<double>(bottom);
    return negative ? -magnitude : magnitude;
  }
};

/// The state of an `add`, or of an `add_wide` where it has `wraps`.
struct limb_sums {
  const u64* sums = nullptr;
  const u64* wraps = nullptr;

  WK_PORTABLE i128 operator[](i64 group) const {
    if (sums == nullptr) return 0;
    const u128 carried = wraps == nullptr ? 0 : u128{wraps[group]} << 64;
    return static_cast<i128>(carried + static_cast<u128>(i128{static_cast<i64>(sums[group])}));
  }
};

/// Sums of integers, kept apart for the low and high halves of 128-bit ones.
struct exact_sums {
  limb_sums low;
  limb_sums high;

  WK_PORTABLE exact_total operator[](i64 group) const {
    const i128 bottom = low[group];
    return {static_cast<u64>(bottom), high[group] + (bottom >> 64)};
  }
};

/// Flags a total outside [least, greatest].
struct finish_sum {
  exact_sums totals;
  i128 least;
  i128 greatest;
  u64* output;
  u32 output_words;
  u64* flag = nullptr;

  WK_PORTABLE void operator()(i64 group) const {
    const exact_total total = totals[group];
    const i128 value = total.narrowed();
    if (!total.fits_128_bits() || value < least || value > greatest) raise_flag(flag);
    output[group * output_words] = total.low;
    if (output_words == 2) output[(group * 2) + 1] = static_cast<u64>(total.high);
  }
};

struct finish_mean {
  exact_sums exact_totals;
  /// Takes the place of `exact_totals` where it is set.
  const double* float_totals;
  const u64* counts;
  double divisor;
  double* output;

  WK_PORTABLE void operator()(i64 group) const {
    const double total = float_totals != nullptr ? float_totals[group] : exact_totals[group].to_real();
    output[group] = total / (static_cast<double>(counts[group]) * divisor);
  }
};

/// The mean of times: a whole number of their units, with halves rounded up.
struct finish_whole_mean {
  limb_sums totals;
  const u64* counts;
  i64 scale;
  void* output;
  u32 width;

  WK_PORTABLE void operator()(i64 group) const {
    const i128 count = larger(counts[group], 1ULL);
    const i128 shifted = (totals[group] * scale) + (count / 2);
    const i128 floor = (shifted - (shifted < 0 ? count - 1 : 0)) / count;
    store_word(output, group, width, static_cast<u64>(floor));
  }
};

struct compensated_sums {
  const double* sums;
  const double* errors;

  WK_PORTABLE double operator[](i64 group) const { return sums[group] + errors[group]; }
};

struct finish_variance {
  const u64* counts;
  compensated_sums deviations;
  compensated_sums squares;
  bool takes_root;
  double* output;

  WK_PORTABLE void operator()(i64 group) const {
    const auto count = static_cast<double>(counts[group]);
    double variance = (squares[group] - (deviations[group] / count * deviations[group])) / (count - 1);
    if (variance < 0) variance = 0;
    output[group] = takes_root ? std::sqrt(variance) : variance;
  }
};

/// Converts decimals of up to 128 bits to float64.
struct decimals_to_real {
  column_ref decimals;
  double divisor;
  double* output;

  WK_PORTABLE void operator()(i64 row) const {
    if (decimals.width <= 8) {
      output[row] = to_real(decimals.word(row), decimals) / divisor;
    } else {
      const u8* value = decimals.data + (row * decimals.stride);
      output[row] = exact_total{load<u64>(value), static_cast<i64>(load<u64>(value + 8))}.to_real() / divisor;
    }
  }
};

}  // namespace warpkey::detail
