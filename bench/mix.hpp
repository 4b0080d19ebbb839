// Scrambling of integers: reversible for keys, and as random numbers that any thread can compute for any row.
#pragma once

#include <cstdint>

namespace warpkey::bench {

/// A bijection on integers of `Bits` bits.
template <int Bits>
class mix {
 public:
  static constexpr std::uint64_t apply(std::uint64_t word) { return fold(fold(word * first) * second); }

  static constexpr std::uint64_t undo(std::uint64_t word) {
    constexpr std::uint64_t undo_first = inverse(first);
    constexpr std::uint64_t undo_second = inverse(second);
    return (fold(fold(word) * undo_second) * undo_first) & mask;
  }

 private:
  static_assert(Bits % 2 == 0, "fold must be its own inverse");

  // The fractions of the square roots of 3 and 5: odd, and unrelated to the library's hash.
  static constexpr std::uint64_t first = 0xbb67ae8584caa73b;
  static constexpr std::uint64_t second = 0x3c6ef372fe94f82b;
  static constexpr std::uint64_t mask = UINT64_MAX >> (64 - Bits);

  static constexpr std::uint64_t fold(std::uint64_t word) { return (word & mask) ^ ((word & mask) >> (Bits / 2)); }

  /// Modulo 2^64, by Newton's method.
  static constexpr std::uint64_t inverse(std::uint64_t odd) {
    std::uint64_t guess = odd;
    while (guess * odd != 1) guess *= 2 - (guess * odd);
    return guess;
  }
};

/// Independent random sequences. Only the last has variants, one per column.
enum class sequence : std::uint8_t { ids, hot_rows, null_keys, null_values, string_lengths, string_bytes, values };

constexpr std::uint64_t random_bits(sequence source, std::uint64_t position, int variant = 0) {
  return mix<64>::apply(mix<64>::apply(position + 1) + static_cast<std::uint64_t>(source) + variant);
}

/// Uniform in [0, 1).
constexpr double random_fraction(sequence source, std::uint64_t position) {
  return static_cast<double>(static_cast<std::int64_t>(random_bits(source, position) >> 11)) * 0x1p-53;
}

}  // namespace warpkey::bench
