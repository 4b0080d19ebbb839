// The forms in which keys enter a thread's table.
#pragma once

#include "keys/packed_key.hpp"
#include "keys/wide_key.hpp"

namespace warpkey::detail::cpu {

using row_tile = tile<64, 1>;

template <class Word>
struct packed_keys {
  using word = Word;

  const packed_key& source;
  hasher hash;

  bool load(const row_tile& rows, word (&keys)[row_tile::items]) const { return source.load(rows, keys); }

  [[nodiscard]] bool equal(word a, word b) const { return a == b; }

  void write(void* output, i64 group, word key) const { static_cast<word*>(output)[group] = key; }
};

/// A word is a hash above a row number.
struct wide_keys {
  using word = u64;

  const wide_key& source;
  bool is_constant;

  bool load(const row_tile& rows, word (&keys)[row_tile::items]) const {
    rows.each([&](int item) { keys[item] = (is_constant ? 0 : source.hash(rows.row(item)) << 32) | rows.row(item); });
    return true;
  }

  [[nodiscard]] static u32 hash(word key) { return static_cast<u32>(key >> 32); }

  [[nodiscard]] bool equal(word a, word b) const {
    return hash(a) == hash(b) && source.equal(static_cast<u32>(a), static_cast<u32>(b));
  }

  static void write(void* output, i64 group, word key) { static_cast<u32*>(output)[group] = static_cast<u32>(key); }
};

/// For a lone string. Its head travels along, so that most rows need no visit to the column.
struct text_keys {
  struct word {
    text_head head;
    /// With equal heads, short strings and null have equal tags only if they are equal.
    u32 tag;
    u32 row : 31;
    u32 is_long : 1;
  };

  const column_ref& source;
  bool is_constant;

  bool load(const row_tile& rows, word (&keys)[row_tile::items]) const {
    const u64 valid = source.valid_rows(rows);
    byte_range texts[row_tile::items] = {};
    source.load_ranges(rows, valid, texts);
    rows.each([&](int item) {
      const byte_range text = texts[item];
      const text_head head = text_head::of(text);
      const auto size_code = static_cast<u32>(text.size + (valid >> item & 1));
      const auto tag = static_cast<u32>(absorb(head.fold(0, text), 0) >> 32) + (size_code * 0x9e3779b1);
      keys[item] = {head, tag, rows.row(item), text.size > text_head::bytes};
    });
    return true;
  }

  [[nodiscard]] u32 hash(const word& key) const { return is_constant ? 0 : key.tag; }

  [[nodiscard]] bool equal(const word& a, const word& b) const {
    const bool seem_equal = (a.head == b.head) & (a.tag == b.tag);
    if ((a.is_long | b.is_long) == 0) return seem_equal;
    return seem_equal && a.is_long == b.is_long && bytes_equal(source.bytes(a.row), source.bytes(b.row));
  }

  static void write(void* output, i64 group, const word& key) { static_cast<u32*>(output)[group] = key.row; }
};

}  // namespace warpkey::detail::cpu
