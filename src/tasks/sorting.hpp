// Tasks around a back end's `sort` step.
#pragma once

#include "keys/key_order.hpp"
#include "keys/sort_key.hpp"
#include "tasks/rank.hpp"

namespace warpkey::detail {

/// An array of words of 4, 8 or 16 bytes.
struct word_array {
  void* words;
  u32 word_bytes;

  WK_PORTABLE u128 operator[](i64 at) const {
    const u8* address = static_cast<const u8*>(words) + (at * word_bytes);
    if (word_bytes == 16) return load_once<u128>(address);
    return word_bytes == 8 ? load<u64>(address) : load<u32>(address);
  }

  WK_PORTABLE void set(i64 at, u128 word) const {
    if (word_bytes != 16) return store_word(words, at, word_bytes, static_cast<u64>(word));
    static_cast<u128*>(words)[at] = word;
  }
};

/// A bijection that leaves no regularity for periodic keys to fall in step with.
WK_PORTABLE u32 shuffle(u32 number) {
  for (int round = 0; round < 3; ++round) number = (number ^ (number >> 16)) * 0x846ca68b;
  return number ^ (number >> 15);
}

/// One row at random from each of `picks` equal stretches.
WK_PORTABLE u32 spread_pick(u32 pick, u32 picks, u32 rows, u32 seed) {
  const u64 step = static_cast<u64>(static_cast<double>(rows) * 0x1p32 / picks);
  const auto begin = static_cast<u32>(pick * step >> 32);
  const auto end = smaller(rows, static_cast<u32>((pick + 1) * step >> 32));
  return begin + scale_hash(shuffle(pick - seed - 1), end - begin);
}

/// Copies some of a job's words and ties. Where the job needs no ties, they get distinct ones at random.
struct draw_sample {
  sort_job job;
  u32 count;
  u32 seed;
  void* words;
  u32* ties;

  WK_PORTABLE void operator()(i64 pick) const {
    const u32 row = spread_pick(pick, count, job.rows, seed);
    word_array{words, job.word_bytes}.set(pick, word_array{const_cast<void*>(job.words), job.word_bytes}[row]);
    if (ties != nullptr) ties[pick] = job.needs_ties() ? job.ties.raw(row) : shuffle(static_cast<u32>(pick) + seed);
  }
};

/// Flags a float that equals one with other bits.
struct find_aliased_floats {
  static constexpr i64 rows_per_item = 8;

  column_ref floats;
  i64 rows;
  u64* flag = nullptr;

  WK_PORTABLE void operator()(i64 item) const { floats.width == 4 ? check<u32>(item) : check<u64>(item); }

 private:
  template <class Word>
  WK_PORTABLE void check(i64 item) const {
    const float_format format = float_format::of_width(sizeof(Word));
    const i64 step = divide_up(rows, rows_per_item);
    Word values[rows_per_item];
    for (i64 at = 0; at < rows_per_item; ++at) {
      values[at] = load<Word>(floats.data + (smaller(item + (at * step), rows - 1) * sizeof(Word)));
    }
    bool is_aliased = false;
    for (const Word bits : values) is_aliased |= format.is_alias(bits);
    if (is_aliased) raise_flag(flag);
  }
};

struct encode_first_words {
  wide_key key;
  word_array output;

  /// Only where the key leaves the low 32 bits free.
  bool appends_row;

  WK_PORTABLE void operator()(i64 row) const {
    output.set(row,
               prefix_writer(0, 8 * output.word_bytes).write(key, row, {}) | static_cast<u32>(appends_row ? row : 0));
  }
};

struct words_up_to {
  word_array words;
  word_array sample;
  i64 bound_at;
  u8* bitmap = nullptr;

  [[nodiscard]] WK_PORTABLE bool bit(i64 row) const { return words[row] <= sample[bound_at]; }
};

/// Sets a bit where a sorted word differs from the one before.
struct starts_run {
  word_array words;
  u8* bitmap = nullptr;

  [[nodiscard]] WK_PORTABLE bool bit(i64 at) const { return at == 0 || words[at] != words[at - 1]; }
};

/// Sorted rows whose words are equal, and for each run where its keys first differ.
struct tied_runs {
  ranked_bitmap starts;
  /// The complement of the packed place, or 0 where all the keys are equal.
  u64* differences;
  /// Set in a round that sorts by pivots: a row of each run, below a random number by which it was chosen.
  u64* pivots;

  [[nodiscard]] WK_PORTABLE i64 run_of(i64 at) const { return starts.rank(at) - static_cast<i64>(!starts.has(at)); }
};

/// After the first, a word starts with the number of the run that its row was in.
inline constexpr u32 later_word_bits = 96;

/// Orders a run's rows by where they part from its pivot: those below it earliest first, then those above it latest
/// first.
struct pivot_word {
  WK_PORTABLE static u128 of(const wide_key& key, i64 run, i64 row, i64 pivot, key_place from) {
    const key_place place = first_difference(key, row, pivot, from);
    const auto rest_of = [&](i64 which) { return prefix_writer(0, later_word_bits).write(key, which, place); };
    const bool is_above = rest_of(row) > rest_of(pivot);
    return (static_cast<u128>(run) << later_word_bits) | (u128{is_above} << 64) |
           (is_above ? ~place.packed() : place.packed());
  }

  WK_PORTABLE static key_place place_in(u128 word) {
    return key_place::unpacked(static_cast<u64>((word >> 64 & 1) != 0 ? ~word : word));
  }
};

struct find_differences {
  wide_key key;
  const u32* rows;
  tied_runs runs;
  /// The words that were just sorted, and the differences from which they were made: null for the first words.
  const u128* words;
  const u64* earlier;
  bool were_by_pivots;

  WK_PORTABLE void operator()(i64 at) const {
    if (runs.starts.has(at)) return;
    key_place from;
    if (were_by_pivots) {
      from = pivot_word::place_in(words[at]);
    } else if (earlier != nullptr) {
      from = key_place::unpacked(~earlier[words[at] >> later_word_bits]);
    }
    if (runs.pivots != nullptr) atomic_raise(runs.pivots + runs.run_of(at), (u64{shuffle(at)} << 32) | rows[at]);
    const key_place found = first_difference(key, rows[at - 1], rows[at], from);
    if (found.part < key.part_count) atomic_raise(runs.differences + runs.run_of(at), ~found.packed());
  }
};

struct is_unsettled {
  tied_runs runs;
  u8* bitmap = nullptr;

  [[nodiscard]] WK_PORTABLE bool bit(i64 at) const { return runs.differences[runs.run_of(at)] != 0; }
};

/// Lists the unsettled rows with their next words, and their places in the whole order.
struct encode_later_words {
  wide_key key;
  const u32* rows;
  column_ref places;
  tied_runs runs;
  ranked_bitmap unsettled;
  u128* next_words;
  u32* next_rows;
  u32* next_places;

  WK_PORTABLE void operator()(i64 at) const {
    if (!unsettled.has(at)) return;
    const i64 run = runs.run_of(at);
    const i64 next = unsettled.rank(at);
    const key_place from = key_place::unpacked(~runs.differences[run]);
    next_words[next] = runs.pivots != nullptr
                           ? pivot_word::of(key, run, rows[at], static_cast<u32>(runs.pivots[run]), from)
                           : prefix_writer(run, later_word_bits).write(key, rows[at], from);
    next_rows[next] = rows[at];
    next_places[next] = static_cast<u32>(places.raw(at));
  }
};

struct put_rows {
  const u32* rows;
  const u32* places;
  u32* order;

  WK_PORTABLE void operator()(i64 at) const { order[places[at]] = rows[at]; }
};

/// Writes each key as many times as it occurs. An item is one of 32 lanes of a stretch of rows.
struct repeat_keys {
  static constexpr i64 stretch_rows = 1024;

  column_ref keys;
  /// Where each key's rows start, and the end.
  const i64* starts;
  i64 key_count;
  void* output;

  WK_PORTABLE void operator()(i64 item) const {
    const i64 first = (item / 32 * stretch_rows) + (item % 32);
    i64 key = end_of_prefix(1, key_count, [&](i64 at) { return starts[at] <= first; }) - 1;
    const i64 end = smaller(first + stretch_rows, starts[key_count]);
    for (i64 row = first; row < end; ++key) {
      const u64 value = keys.raw(key);
      for (const i64 last = smaller(end, starts[key + 1]); row < last; row += 32)
        store_word(output, row, keys.width, value);
    }
  }
};

/// Copies integers into an array of another width.
struct convert_integers {
  column_ref source;
  void* output;
  u32 width;
  i64 shift = 0;

  WK_PORTABLE void operator()(i64 row) const { store_word(output, row, width, source.word(row) + shift); }
};

}  // namespace warpkey::detail
