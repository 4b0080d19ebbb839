// Tasks that turn key words and state words back into columns.
#pragma once

#include "keys/packed_key.hpp"

namespace warpkey::detail {

/// One field of each word in an array of 4-, 8- or 16-byte words.
struct field_array {
  const void* words;
  u32 word_bytes = 8;
  bit_field place = {};

  WK_PORTABLE u64 operator[](i64 item) const {
    u64 shifted = 0;
    if (word_bytes == 16) {
      shifted = static_cast<u64>(static_cast<const u128*>(words)[item] >> place.shift);
    } else {
      shifted = (word_bytes == 8 ? static_cast<const u64*>(words)[item] : static_cast<const u32*>(words)[item]) >>
                place.shift;
    }
    return shifted & low_bits(place.bits);
  }
};

/// Writes the values whose ordered codes are `codes + bias`. For unsigned values this is a change of width.
struct decode_values {
  field_array codes;
  void* output;
  u32 width;
  value_kind kind = value_kind::unsigned_integer;
  u64 bias = 0;

  WK_PORTABLE void operator()(i64 item) const {
    store_word(output, item, width, from_ordered(codes[item] + bias, kind, width));
  }
};

/// Sets a bit where the code is in [low, low + span], a range that may wrap.
struct test_codes {
  field_array codes;
  u64 low;
  u64 span;
  u8* bitmap = nullptr;

  static test_codes equal_to(field_array codes, u64 value) { return {codes, value, 0}; }

  static test_codes other_than(field_array codes, u64 value) { return {codes, value + 1, ~0ULL - 1}; }

  static test_codes at_least(field_array codes, u64 value) { return {codes, value, ~value}; }

  [[nodiscard]] WK_PORTABLE bool bit(i64 item) const { return codes[item] - low <= span; }
};

}  // namespace warpkey::detail
