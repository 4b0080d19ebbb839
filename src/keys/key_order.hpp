// How the words that a back end sorts compare, and how they spread over their range.
#pragma once

#include "core/column_ref.hpp"
#include "warpkey/tuning.hpp"

namespace warpkey::detail {

/// A reversible map from words of 4, 8 or 16 bytes to unsigned codes in the wanted order.
/// It tells the two zeros, and NaNs, apart by their bits.
struct key_order {
  u128 flip = 0;
  /// Flipped as well in negative floats.
  u64 magnitude = 0;

  WK_PORTABLE static constexpr key_order of(value_kind kind, u32 width, bool is_descending) {
    const u128 sign = u128{1} << ((8 * width) - 1);
    return {(kind == value_kind::unsigned_integer ? 0 : sign) ^ (is_descending ? ~u128{0} : 0),
            kind == value_kind::floating ? static_cast<u64>(sign - 1) : 0};
  }

  [[nodiscard]] bool is_of_floats() const { return magnitude != 0; }

  [[nodiscard]] bool is_descending() const { return (flip & 1) != 0; }

  template <class Word>
  [[nodiscard]] WK_PORTABLE Word encode(Word word) const {
    return fold(word) ^ static_cast<Word>(flip);
  }

  template <class Word>
  [[nodiscard]] WK_PORTABLE Word decode(Word code) const {
    return fold<Word>(code ^ static_cast<Word>(flip));
  }

 private:
  template <class Word>
  [[nodiscard]] WK_PORTABLE Word fold(Word word) const {
    if constexpr (sizeof(Word) == 16) {
      return word;
    } else {
      return word ^ (static_cast<Word>(static_cast<std::make_signed_t<Word>>(word) >> ((8 * sizeof(Word)) - 1)) &
                     static_cast<Word>(magnitude));
    }
  }
};

/// Stretches a range of codes over all 32-bit numbers, keeping their order. Codes outside it go to the ends.
class linear_map {
 public:
  linear_map() = default;

  template <class Word>
  WK_PORTABLE static linear_map between(Word low, Word high) {
    linear_map map;
    const Word span = larger<Word>(high - low, 1);
    map.low_ = low;
    map.span_ = span;
    map.right_ = larger(bits_in(span) - 32, 0);
    map.left_ = larger(32 - bits_in(span), 0);
    const double top = (static_cast<u32>(span >> map.right_) << map.left_) | static_cast<u32>(low_bits(map.left_));
    map.factor_ = static_cast<u32>((0x1p32 - 1) * 0x1p31 / top);
    return map;
  }

  template <class Word>
  WK_PORTABLE u32 operator()(Word code) const {
    const auto low = static_cast<Word>(low_);
    const Word offset = smaller<Word>(larger(code, low) - low, static_cast<Word>(span_));
    const u32 top = (sizeof(Word) == 4 ? static_cast<u32>(offset) : static_cast<u32>(offset >> right_)) << left_;
    return static_cast<u32>(u64{top} * factor_ >> 31);
  }

  /// The same, over just that share of the numbers.
  [[nodiscard]] linear_map squeezed(double share) const {
    linear_map map = *this;
    map.factor_ = static_cast<u32>(factor_ * share);
    return map;
  }

 private:
  u128 low_ = 0;
  u128 span_ = 0;
  u32 right_ = 0;
  u32 left_ = 0;
  /// With 31 bits after the point.
  u32 factor_ = 0;
};

/// An array of 32- or 64-bit integers to be written. Null where it is not wanted.
struct index_output {
  void* data = nullptr;
  u32 width = 4;

  WK_PORTABLE void set(i64 at, u64 value) const {
    if (width == 4) {
      static_cast<u32*>(data)[at] = static_cast<u32>(value);
    } else {
      static_cast<u64*>(data)[at] = value;
    }
  }
};

/// What goes into a back end's `sort` step. Each output may be null, or the same array as its input.
struct sort_job {
  /// From 1 to 2^31 - 1.
  i64 rows;
  const void* words;
  u32 word_bytes;
  key_order order = {};
  void* sorted_words = nullptr;
  /// Distinct 32-bit numbers that order equal words. They ascend, except in a GPU's own samples.
  column_ref ties = column_ref::row_numbers();
  index_output sorted_ties = {};
  /// An array of 1, 2, 4 or 8 bytes per row. A job does not ask for both sorted ties and sorted values.
  column_ref values = {};
  void* sorted_values = nullptr;
  /// The low 32 bits of each word are its tie, in place of `ties`. There are then no values.
  bool has_ties_in_words = false;

  [[nodiscard]] key_width width() const { return static_cast<key_width>(word_bytes / 8); }

  /// Writes a row to its place in each output.
  template <class Word>
  WK_PORTABLE void move_row(u32 row, u32 place) const {
    const Word word = static_cast<const Word*>(words)[row];
    if (sorted_words != nullptr) static_cast<Word*>(sorted_words)[place] = word;
    if (sorted_ties.data != nullptr)
      sorted_ties.set(place, has_ties_in_words ? static_cast<u32>(order.encode(word)) : ties.raw(row));
    if (sorted_values != nullptr) store_word(sorted_values, place, values.width, values.raw(row));
  }

  /// Whether `ties` must move with the words.
  [[nodiscard]] WK_PORTABLE bool needs_ties() const {
    return (sorted_ties.data != nullptr && !has_ties_in_words) || sorted_values != nullptr;
  }
};

}  // namespace warpkey::detail
