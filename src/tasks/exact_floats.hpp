// Tasks for sums, means and variances of floats that are exact until their last rounding.
#pragma once

#include <limits>

#include "states/window.hpp"
#include "tasks/finish.hpp"

namespace warpkey::detail {

/// Finds which binary digits a column of floats uses.
struct measure_floats {
  using row_tile = tile<8, 32>;
  static constexpr u32 tile_rows = row_tile::items * row_tile::stride;
  static constexpr u32 block_rows = 8 * tile_rows;
  /// Keeps the exponents positive.
  static constexpr int bias = 2048;

  /// Zeros at first.
  struct extremes {
    u64 above_highest;
    u64 negated_lowest;
    u64 has_non_finite;
  };

  static constexpr int stripes = 32;

  column_ref values;
  i64 rows;
  extremes* found;

  [[nodiscard]] i64 items() const { return divide_up(rows, block_rows) * row_tile::stride; }

  WK_PORTABLE void operator()(i64 item) const {
    const i64 block = item / row_tile::stride;
    column_ref part = values;
    part.data += block * block_rows * part.stride;
    if (part.validity != nullptr) part.validity += block * (block_rows / 8);
    const auto end = static_cast<u32>(smaller<i64>(rows - (block * block_rows), block_rows));
    digits_seen seen;
    for (auto first = static_cast<u32>(item % row_tile::stride); first < end; first += tile_rows) {
      const auto own = row_tile::within(first, end);
      u64 words[row_tile::items] = {};
      const u32 valid = part.load_words(own, words);
      own.each([&](int at) { seen.include((valid >> at & 1) != 0 ? to_real(words[at], part) : 0); });
    }
    seen.report(found[block % stripes]);
  }

#ifndef __CUDACC__
  /// Finite float64s without nulls use the digits between their greatest size and their least set bit.
  [[nodiscard]] bool try_range(i64 begin, i64 end) const {
    if (values.width != 8 || values.stride != 8 || values.validity != nullptr) return false;
    const i64 block = begin / row_tile::stride;
    const i64 last = smaller(rows, end / row_tile::stride * block_rows);
    constexpr double none = std::numeric_limits<double>::infinity();
    double greatest = 0;
    double least = none;
    double zero_if_finite = 0;
#pragma omp simd reduction(max : greatest) reduction(min : least) reduction(+ : zero_if_finite)
    for (i64 row = block * block_rows; row < last; ++row) {
      const u64 bits = load<u64>(values.data + (8 * row)) & ~sign_bit;
      const auto size = bits_as<double>(bits);
      const double in_fraction = size - bits_as<double>(bits & ((bits - 1) | ~low_bits(52)));
      const double lowest = in_fraction != 0 ? in_fraction : size;
      greatest = greatest > size ? greatest : size;
      const double candidate = lowest + (size == 0 ? none : 0);
      least = least < candidate ? least : candidate;
      zero_if_finite += size - size;  // NOLINT(misc-redundant-expression)
    }
    if (zero_if_finite != 0) return false;
    digits_seen seen;
    seen.include(greatest);
    seen.include(smaller(least, greatest));
    seen.report(found[block % stripes]);
    return true;
  }
#endif

 private:
  struct digits_seen {
    int above = 0;
    int negated = 0;
    bool has_non_finite = false;

    WK_PORTABLE void include(double value) {
      const auto [mantissa, exponent, is_finite] = float_parts::of(bits_as<u64>(value));
      has_non_finite |= !is_finite;
      above = larger(above, mantissa != 0 ? bias + exponent + 53 : 0);
      negated = larger(negated, mantissa != 0 ? bias - exponent - trailing_zeros(mantissa) : 0);
    }

    WK_PORTABLE void report(extremes& stripe) const {
      atomic_raise(&stripe.above_highest, above);
      atomic_raise(&stripe.negated_lowest, negated);
      if (has_non_finite) atomic_raise(&stripe.has_non_finite, 1);
    }
  };
};

/// `fraction * 2^exponent`, which may be outside the range of a float64.
struct scaled_real {
  double fraction;
  int exponent;
};

/// In two's complement, least significant limb first.
struct long_integer {
  static constexpr int limbs = 6;

  u64 limb[limbs];

  WK_PORTABLE static long_integer of(i128 value) {
    const u64 sign = value < 0 ? ~0ULL : 0;
    return {{static_cast<u64>(value), static_cast<u64>(value >> 64), sign, sign, sign, sign}};
  }

  [[nodiscard]] WK_PORTABLE long_integer plus(const long_integer& other, bool negates_other = false) const {
    long_integer sum{};
    u128 carry = negates_other ? 1 : 0;
    for (int at = 0; at < limbs; ++at, carry >>= 64) {
      carry += u128{limb[at]} + (negates_other ? ~other.limb[at] : other.limb[at]);
      sum.limb[at] = static_cast<u64>(carry);
    }
    return sum;
  }

  [[nodiscard]] WK_PORTABLE long_integer times(const long_integer& other) const {
    long_integer product{};
    for (int own = 0; own < limbs; ++own) {
      u128 carry = 0;
      for (int at = own; at < limbs; ++at, carry >>= 64) {
        carry += (u128{limb[own]} * other.limb[at - own]) + product.limb[at];
        product.limb[at] = static_cast<u64>(carry);
      }
    }
    return product;
  }

  /// By 65 to 127 bits.
  [[nodiscard]] WK_PORTABLE long_integer shifted_left(u32 bits) const {
    long_integer result{};
    for (int at = 1; at < limbs; ++at)
      result.limb[at] = (limb[at - 1] << (bits - 64)) | (at > 1 ? limb[at - 2] >> (128 - bits) : 0);
    return result;
  }

  /// To the nearest, with ties to even.
  [[nodiscard]] WK_PORTABLE scaled_real rounded() const {
    const bool is_negative = limb[limbs - 1] >= sign_bit;
    const long_integer size = long_integer{}.plus(*this, is_negative);
    // The two leading limbs, and whether any below them has a bit.
    u128 head = size.limb[0];
    int exponent = 0;
    bool has_tail = false;
    u64 below = 0;
    for (int at = 1; at < limbs; below |= size.limb[at - 1], ++at) {
      if (size.limb[at] == 0) continue;
      head = (u128{size.limb[at]} << 64) | size.limb[at - 1];
      exponent = 64 * (at - 1);
      has_tail = below != 0;
    }
    const int excess = bits_in(static_cast<u64>(head >> 64));
    has_tail |= (static_cast<u64>(head) & low_bits(excess)) != 0;
    const auto fraction = static_cast<double>(static_cast<u64>(head >> excess) | u64{has_tail});
    return {is_negative ? -fraction : fraction, exponent + excess};
  }
};

/// The `add_window` states of neighbouring windows, the lowest first.
struct window_sums {
  static constexpr int most_windows = 3;

  limb_sums windows[most_windows];
  int count;
  u32 bits;

  WK_PORTABLE long_integer operator[](i64 group) const {
    long_integer total = long_integer::of(windows[count - 1][group]);
    for (int at = count - 2; at >= 0; --at) total = total.shifted_left(bits).plus(long_integer::of(windows[at][group]));
    return total;
  }
};

enum class float_statistic : u8 { sum, mean, variance, deviation };

struct finish_exact_floats {
  float_statistic wanted;
  /// The exponent of the lowest digit of `sums`. That of `squares` is twice it.
  int low;
  window_sums sums;
  window_sums squares;
  const u64* counts;
  /// Each group's extremes, where the column has an infinity or a NaN.
  column_ref least;
  column_ref greatest;
  double* output;

  WK_PORTABLE void operator()(i64 group) const { output[group] = standard_form(result_of(group)); }

 private:
  [[nodiscard]] WK_PORTABLE double result_of(i64 group) const {
    if (least.data != nullptr) {
      const double bottom = to_real(least.word(group), least);
      const double top = to_real(greatest.word(group), greatest);
      if (!std::isfinite(bottom) || !std::isfinite(top)) return wanted <= float_statistic::mean ? bottom + top : NAN;
    }
    const long_integer sum = sums[group];
    const auto count = static_cast<i64>(counts != nullptr ? counts[group] : 1);
    const auto real_count = static_cast<double>(count);
    if (wanted <= float_statistic::mean) {
      const auto [fraction, exponent] = sum.rounded();
      return std::ldexp(wanted == float_statistic::mean ? fraction / real_count : fraction, exponent + low);
    }
    const auto [fraction, exponent] =
        long_integer::of(count).times(squares[group]).plus(sum.times(sum), true).rounded();
    const double variance = fraction / (real_count * (real_count - 1));
    if (wanted == float_statistic::variance) return std::ldexp(variance, exponent + (2 * low));
    return std::ldexp(std::sqrt(exponent % 2 != 0 ? 2 * variance : variance), (exponent / 2) + low);
  }
};

}  // namespace warpkey::detail
