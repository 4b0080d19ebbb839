// Keys that fit in a word of 32, 64 or 128 bits, encoded in registers as they are loaded.
#pragma once

#include "keys/ordered.hpp"
#include "keys/text.hpp"

namespace warpkey::detail {

/// Where a code lies in a word.
struct bit_field {
  u32 shift = 0;
  u32 bits = 64;
};

/// One key part's share of the word. Its code is its ordered value less `bias`; null is `limit + 1`.
struct key_field {
  static constexpr u32 longest_text = 15;

  column_ref column;
  u64 bias = 0;
  u64 limit = 0;
  bit_field place;
  /// A short string takes its first 8 bytes as one field if it has that many, and the rest and its length as another.
  u8 text_skip = 0;
  u8 text_take = 0;

  [[nodiscard]] WK_PORTABLE u64 text_value(byte_range text) const {
    const auto size = static_cast<int>(smaller<i64>(text.size, longest_text + 1));
    const u64 bytes = leading_words<1>(text.first + smaller<int>(size, text_skip),
                                       smaller<int>(larger(size - text_skip, 0), text_take))
                          .words[0];
    if (text_take == 8) return bytes;
    return bytes | (static_cast<u64>(size) << (8 * text_take));
  }
};

struct packed_key {
  static constexpr int capacity = 8;

  key_field fields[capacity];
  int field_count = 0;
  /// One integer column without nulls, whose own bits are the word.
  bool is_plain = false;

  /// False where a value falls outside its field, which a plan made from a sample allows.
  template <class Word, class Tile>
  WK_PORTABLE bool load(const Tile& rows, Word (&keys)[Tile::items]) const {
    if (!is_plain) return encode(rows, keys);
    fields[0].column.load_packed<Word>(rows, keys);
    return true;
  }

  /// `load` for keys that are not plain.
  template <class Word, class Tile>
  WK_PORTABLE bool encode(const Tile& rows, Word (&keys)[Tile::items]) const {
    bool fits = true;
    rows.map(keys, [](Word /*key*/) { return Word{0}; });
    for (int number = 0; number < field_count; ++number) fits &= add_field(fields[number], rows.unhoisted(), keys);
    return fits;
  }

  /// The same keys, read from an array of words.
  static packed_key of_words(const void* words, u32 word_bytes) {
    return {.fields = {{.column = column_ref::array(words, word_bytes)}}, .field_count = 1, .is_plain = true};
  }

 private:
  template <class Word, class Tile>
  WK_PORTABLE static bool add_field(const key_field& field, const Tile& rows, Word (&keys)[Tile::items]) {
    u64 values[Tile::items] = {};
    typename Tile::mask valid = 0;
    if (field.column.kind == value_kind::bytes) {
      valid = field.column.valid_rows(rows);
      // A pair at a time, since a range takes four registers.
      rows.template each_part<2>([&](int first, const auto& pair) {
        byte_range texts[2] = {};
        field.column.load_ranges(pair, static_cast<u32>(valid >> first), texts);
        values[first] = field.text_value(texts[0]);
        values[first + 1] = field.text_value(texts[1]);
      });
    } else {
      valid = field.column.load_words(rows, values);
      make_ordered(field.column, rows, values);
    }
    // Beside a full 64-bit range, null takes a 65th bit.
    const Word null_code = field.text_take == 8 ? 0 : static_cast<Word>(field.limit) + 1;
    bool fits = true;
    rows.each([&](int item) {
      const bool present = (valid >> item & 1) != 0;
      const u64 code = values[item] - field.bias;
      fits &= !present || code <= field.limit;
      keys[item] |= (present ? static_cast<Word>(code) : null_code) << field.place.shift;
    });
    return fits;
  }
};

}  // namespace warpkey::detail
