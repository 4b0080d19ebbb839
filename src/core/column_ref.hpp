// How kernels read a column: by layout and width, never by type.
#pragma once

#include "core/portable.hpp"

namespace warpkey {
struct column_view;
struct data_type;
}  // namespace warpkey

namespace warpkey::detail {

/// All but the last two are Arrow's. `ranges` is an array of `byte_range`.
enum class layout : u8 { fixed, bits, offsets32, offsets64, views, ranges, row_numbers };

enum class value_kind : u8 { unsigned_integer, signed_integer, floating, boolean, bytes, row_number };

inline constexpr i32 longest_inline_view = 12;

struct byte_range {
  const u8* first;
  i64 size;
};

struct column_ref {
  const u8* data = nullptr;
  const u8* validity = nullptr;
  /// The offsets, or the addresses of a view column's buffers.
  const u8* index = nullptr;
  u32 width = 0;
  u32 stride = 0;
  layout form = layout::fixed;
  value_kind kind = value_kind::unsigned_integer;
  u8 first_data_bit = 0;
  u8 first_validity_bit = 0;
  /// 3 where validity takes a byte per row, as after partitioning.
  u8 validity_shift = 0;
  /// How it orders as part of a sort key.
  bool is_descending = false;
  bool has_nulls_first = false;

  friend bool operator==(const column_ref&, const column_ref&) = default;

  static column_ref array(const void* data, u32 width, value_kind kind = value_kind::unsigned_integer) {
    return {.data = static_cast<const u8*>(data), .width = width, .stride = width, .kind = kind};
  }

  static column_ref row_numbers() { return {.width = 4, .form = layout::row_numbers, .kind = value_kind::row_number}; }

  [[nodiscard]] WK_PORTABLE bool is_valid(i64 row) const {
    return validity == nullptr || bit(validity, first_validity_bit + (row << validity_shift));
  }

  /// The raw bits of a value of up to 8 bytes, zero-extended.
  [[nodiscard]] WK_PORTABLE u64 raw(i64 row) const {
    if (form == layout::row_numbers) return row;
    if (form == layout::bits) return static_cast<u64>(bit(data, first_data_bit + row));
    const u8* address = data + (row * stride);
    if (width == 8) return load<u64>(address);
    if (width == 4) return load<u32>(address);
    return width == 2 ? load<u16>(address) : load<u8>(address);
  }

  /// Sign-extends signed integers and makes booleans 0 or 1.
  [[nodiscard]] WK_PORTABLE u64 extend(u64 bits) const {
    if (kind == value_kind::boolean) return static_cast<u64>(bits != 0);
    return kind == value_kind::signed_integer ? sign_extend(bits) : bits;
  }

  [[nodiscard]] WK_PORTABLE u64 word(i64 row) const { return extend(raw(row)); }

  [[nodiscard]] WK_PORTABLE byte_range bytes(i64 row) const {
    if (form == layout::offsets32) return between<i32>(row);
    if (form == layout::offsets64) return between<long long>(row);
    const u8* address = data + (row * stride);
    if (form == layout::fixed) return {address, width};
    if (form == layout::ranges) return {bits_as<const u8*>(load<u64>(address)), load<long long>(address + 8)};

    const i32 size = load<i32>(address);
    if (size <= longest_inline_view) return {address + 4, size};
    const u64 buffer = load<u64>(index + (i64{8} * load<i32>(address + 8)));
    return {bits_as<const u8*>(buffer) + load<i32>(address + 12), size};
  }

  /// `bytes` for a column with offsets of that type.
  template <class Offset>
  [[nodiscard]] WK_PORTABLE byte_range between(i64 row) const {
    const u8* entry = index + (row * sizeof(Offset));
    const auto begin = load<Offset>(entry);
    // Lists have offsets but no data, to which a pointer may not be added.
    return {bits_as<const u8*>(bits_as<u64>(data) + begin), load<Offset>(entry + sizeof(Offset)) - begin};
  }

  template <class Tile>
  [[nodiscard]] WK_PORTABLE typename Tile::mask valid_rows(const Tile& rows) const {
    using mask = typename Tile::mask;
    if (validity == nullptr) return rows.all();
    mask valid = 0;
    if constexpr (Tile::stride % 8 == 0) {
      // Rows a whole number of bytes apart share one shift.
      const u64 position = first_validity_bit + (u64{rows.first} << validity_shift);
      const u8* first = validity + (position / 8);
      const u32 step = u32{Tile::stride / 8} << validity_shift;
      u32 bytes[Tile::items] = {};
      rows.each([&](int item) { bytes[item] = load<u8>(first + (item * step)); });
      rows.each([&](int item) { valid |= (bytes[item] >> (position % 8) & 1) << item; });
    } else {
      rows.each([&](int item) { valid |= mask{is_valid(rows.row(item))} << item; });
    }
    return valid;
  }

  /// `raw` for a whole tile, with all loads in flight together. Values with gaps between them have 4 or 8 bytes, and a
  /// stride of more than 8.
  template <class Tile>
  WK_PORTABLE void load_raw(const Tile& rows, u64 (&words)[Tile::items]) const {
    if (form == layout::row_numbers) {
      rows.each([&](int item) { words[item] = rows.row(item); });
    } else if (stride == 8) {
      load_packed<u64>(rows, words);
    } else if (stride == 4) {
      load_packed<u32>(rows, words);
    } else if (stride == 2) {
      load_packed<u16>(rows, words);
    } else if (stride == 1) {
      load_packed<u8>(rows, words);
    } else if (form == layout::bits) {
      rows.each([&](int item) { words[item] = bit(data, first_data_bit + rows.row(item)); });
    } else if (width == 8) {
      rows.each([&](int item) { words[item] = load<u64>(data + (u64{rows.row(item)} * stride)); });
    } else {
      rows.each([&](int item) { words[item] = load<u32>(data + (u64{rows.row(item)} * stride)); });
    }
  }

  /// `word` for a whole tile. Returns the valid rows, whose bits are fetched while the values are on their way.
  template <class Tile>
  WK_PORTABLE typename Tile::mask load_words(const Tile& rows, u64 (&words)[Tile::items]) const {
    load_raw(rows, words);
    const auto valid = valid_rows(rows);
    if (kind == value_kind::boolean) {
      rows.map(words, [](u64 bits) { return static_cast<u64>(bits != 0); });
    } else if (kind == value_kind::signed_integer && width < 8) {
      rows.map(words, [&](u64 bits) { return sign_extend(bits); });
    }
    return valid;
  }

  /// `bytes` for the `valid` rows of a tile. The others are left as they are.
  template <class Tile>
  WK_PORTABLE void load_ranges(const Tile& rows, typename Tile::mask valid, byte_range (&ranges)[Tile::items]) const {
    const auto each_valid = [&](auto range_of) {
      rows.each([&](int item) {
        if ((valid >> item & 1) != 0) ranges[item] = range_of(rows.row(item));
      });
    };
    // The commonest layout is spared a choice for each row.
    if (form == layout::offsets32) return each_valid([&](i64 row) { return between<i32>(row); });
    each_valid([&](i64 row) { return bytes(row); });
  }

  template <class Stored, class Tile, class Word>
  WK_PORTABLE void load_packed(const Tile& rows, Word (&words)[Tile::items]) const {
    const u8* first = opaque(data + (rows.first * sizeof(Stored)));
    rows.each([&](int item) { words[item] = load_once<Stored>(first + (sizeof(Stored) * Tile::stride * item)); });
  }

  /// The same column from row `first` on.
  [[nodiscard]] column_ref from_row(i64 first) const;

  /// The nulls without the values.
  [[nodiscard]] column_ref validity_only() const {
    return {.validity = validity, .first_validity_bit = first_validity_bit, .validity_shift = validity_shift};
  }

  /// One 8-byte part of a wider value, least significant first.
  [[nodiscard]] column_ref limb(u32 number, value_kind as) const;

 private:
  WK_PORTABLE static bool bit(const u8* bitmap, i64 position) {
    return ((load<u8>(bitmap + (position >> 3)) >> (position & 7)) & 1) != 0;
  }

  [[nodiscard]] WK_PORTABLE u64 sign_extend(u64 bits) const {
    const u32 unused = 64 - (8 * width);
    return static_cast<u64>(static_cast<i64>(bits << unused) >> unused);
  }
};

/// For a dictionary column this reads the codes.
column_ref ref_of(const column_view& values);

value_kind kind_of(const data_type& type);

}  // namespace warpkey::detail
