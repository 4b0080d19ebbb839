// Tasks that copy the rows named by a column of indices.
#pragma once

#include "core/column_ref.hpp"
#include "states/program.hpp"

namespace warpkey::detail {

struct row_picks {
  /// A null or negative index picks a null.
  column_ref indices;

  WK_PORTABLE i64 operator[](i64 item) const {
    return indices.is_valid(item) ? static_cast<i64>(indices.word(item)) : -1;
  }
};

/// Empty for a null and for row -1.
WK_PORTABLE byte_range text_at(const column_ref& source, i64 row) {
  return row >= 0 && source.is_valid(row) ? source.bytes(row) : byte_range{};
}

/// Copies a fixed-size value, or zeros for row -1. Unless its kind is `bytes`, it is 1, 2, 4 or a multiple of 8 bytes.
WK_PORTABLE void copy_element(const column_ref& source, i64 row, void* output, i64 at) {
  const bool is_bytes = source.kind == value_kind::bytes;
  if (source.width <= 8 && !is_bytes) return store_word(output, at, source.width, row < 0 ? 0 : source.raw(row));
  const u32 step = is_bytes ? 1 : 8;
  const i64 steps = source.width / step;
  for (i64 part = 0; part < steps; ++part) {
    const i64 from = step * ((row * steps) + part);
    store_word(output, (at * steps) + part, step,
               row < 0    ? 0
               : is_bytes ? load<u8>(source.data + from)
                          : load<u64>(source.data + from));
  }
}

struct gather_values {
  column_ref source;
  row_picks picks;
  void* output;

  WK_PORTABLE void operator()(i64 item) const { copy_element(source, picks[item], output, item); }

  [[nodiscard]] bool try_range(i64 begin, i64 end) const {
    const column_ref& indices = picks.indices;
    const bool are_plain =
        indices.kind == value_kind::signed_integer && indices.validity == nullptr && indices.width >= 4;
    if (!are_plain || (source.width != 4 && source.width != 8) || source.stride != source.width) return false;
    if (indices.width == 4) {
      source.width == 4 ? copy<i32, u32>(begin, end) : copy<i32, u64>(begin, end);
    } else {
      source.width == 4 ? copy<i64, u32>(begin, end) : copy<i64, u64>(begin, end);
    }
    return true;
  }

 private:
  template <class Index, class Value>
  void copy(i64 begin, i64 end) const {
    static constexpr Value zero = 0;
    for (i64 item = begin; item < end; ++item) {
      const i64 row = load<Index>(picks.indices.data + (item * sizeof(Index)));
      memcpy(static_cast<u8*>(output) + (item * sizeof(Value)),
             row < 0 ? static_cast<const void*>(&zero) : source.data + (row * sizeof(Value)), sizeof(Value));
    }
  }
};

/// Sets a bit where the picked row is valid and, if `tests_value`, also true.
struct gather_bits {
  column_ref source;
  row_picks picks;
  bool tests_value;
  u8* bitmap = nullptr;

  [[nodiscard]] WK_PORTABLE bool bit(i64 item) const {
    const i64 row = picks[item];
    return row >= 0 && source.is_valid(row) && (!tests_value || source.raw(row) != 0);
  }
};

/// Copies the start of an array of key words and of arrays of state words, in one go.
struct copy_groups {
  const u32* keys;
  u32* target_keys;
  u32 key_parts;
  int word_count;
  const u64* words[state_program::capacity];
  u64* target_words[state_program::capacity];

  WK_PORTABLE void operator()(i64 group) const {
    for (i64 part = group * key_parts; part < (group + 1) * key_parts; ++part) target_keys[part] = keys[part];
    for (int word = 0; word < word_count; ++word) target_words[word][group] = words[word][group];
  }
};

struct gather_lengths {
  column_ref source;
  row_picks picks;
  i64* lengths;

  WK_PORTABLE void operator()(i64 item) const { lengths[item] = text_at(source, picks[item]).size; }
};

}  // namespace warpkey::detail
