// Keys of any length, sorted a word at a time: each word holds what comes next from some place in the key.
#pragma once

#include "keys/wide_key.hpp"

namespace warpkey::detail {

/// A place in a key: a part, and a byte in it if it is text. Earlier places pack into smaller numbers.
struct key_place {
  int part = 0;
  i64 byte = 0;

  [[nodiscard]] WK_PORTABLE u64 packed() const { return (static_cast<u64>(part) << 40) | byte; }

  WK_PORTABLE static key_place unpacked(u64 packed) {
    return {static_cast<int>(packed >> 40), static_cast<i64>(packed & low_bits(40))};
  }
};

WK_PORTABLE u32 sort_bits(const column_ref& number) {
  return number.kind == value_kind::boolean ? 1 : 8 * number.width;
}

/// Collects bits from the top down, and drops those for which there is no room.
class prefix_writer {
 public:
  WK_PORTABLE prefix_writer(u128 start, u32 room) : word_(start), room_(room) {}

  /// The key's parts from `from` on. Words then order as the keys do, though different keys may get the same one;
  /// keys that first differ at `from` do not.
  WK_PORTABLE u128 write(const wide_key& key, i64 row, key_place from) {
    // Kept apart, the inline parts are read as kernel arguments and not through a pointer.
    if (key.spilled == nullptr) return write(key.inline_parts, key.part_count, row, from);
    return write(key.spilled, key.part_count, row, from);
  }

 private:
  WK_PORTABLE u128 write(const column_ref* parts, int part_count, i64 row, key_place from) {
    for (int number = from.part; number < part_count && room_ != 0; ++number) {
      const column_ref& part = parts[number];
      const bool is_valid = part.is_valid(row);
      const u64 flip = part.is_descending ? ~0ULL : 0;
      if (part.validity != nullptr) append(static_cast<u64>(is_valid == part.has_nulls_first), 1);
      if (part.kind == value_kind::bytes) {
        append_text(is_valid ? part.bytes(row) : byte_range{}, is_valid && number == from.part ? from.byte : 0, flip);
        break;
      }
      const u32 bits = sort_bits(part);
      const u64 sign = part.kind == value_kind::signed_integer ? 1ULL << (bits - 1) : 0;
      append(is_valid ? (part.kind == value_kind::floating ? ordered_at(part, row) : part.word(row) ^ sign) ^ flip : 0,
             bits);
    }
    return word_ << room_;
  }

  WK_PORTABLE void append(u64 value, u32 bits) {
    const u32 kept = smaller(bits, room_);
    if (kept == 0) return;
    word_ = (word_ << kept) | ((value & low_bits(bits)) >> (bits - kept));
    room_ -= kept;
  }

  /// Takes all the room: bytes padded with zeros, and how many of them are real.
  WK_PORTABLE void append_text(byte_range text, i64 skipped, u64 flip) {
    constexpr u32 length_bits = 4;
    const u32 bytes = (larger(room_, length_bits) - length_bits) / 8;
    const auto real = static_cast<int>(smaller<i64>(text.size - skipped, bytes));
    const text_words<2> leading = leading_words<2>(text.first + skipped, real);
    const u32 head = 8 * smaller(bytes, 8U);
    const u32 tail = (8 * bytes) - head;
    if (head != 0) append((swap_bytes(leading.words[0]) ^ flip) >> (64 - head), head);
    if (tail != 0) append((swap_bytes(leading.words[1]) ^ flip) >> (64 - tail), tail);
    append(real ^ flip, length_bits);
  }

  WK_PORTABLE static u64 swap_bytes(u64 word) {
#ifdef __CUDA_ARCH__
    return (u64{__byte_perm(word, 0, 0x0123)} << 32) | __byte_perm(word >> 32, 0, 0x0123);
#else
    return __builtin_bswap64(word);
#endif
  }

  u128 word_;
  u32 room_;
};

/// Where two keys that agree before `from` first differ. Its part is `part_count` if they are equal.
WK_PORTABLE key_place first_difference(const wide_key& key, i64 a, i64 b, key_place from) {
  for (key_place at = from; at.part < key.part_count; at = {at.part + 1, 0}) {
    const column_ref& part = key.part(at.part);
    const bool is_valid = part.is_valid(a);
    if (is_valid != part.is_valid(b)) return at;
    if (!is_valid) continue;
    if (part.kind != value_kind::bytes) {
      if (ordered_at(part, a) != ordered_at(part, b)) return at;
      continue;
    }
    const byte_range left = part.bytes(a);
    const byte_range right = part.bytes(b);
    at.byte +=
        common_prefix({left.first + at.byte, left.size - at.byte}, {right.first + at.byte, right.size - at.byte});
    if (at.byte != left.size || at.byte != right.size) return at;
  }
  return {key.part_count, 0};
}

}  // namespace warpkey::detail
