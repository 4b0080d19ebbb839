// Tasks that put distinct row numbers in order: mark them in a bitmap, and count the marks before each.
#pragma once

#include "core/portable.hpp"

namespace warpkey::detail {

/// Orders groups by a row of each.
struct ordering_job {
  const u64* rows;
  i64 count;
  /// Above every row number.
  i64 population;
  void* output;
  u32 output_width;
  /// The output lists the groups' own numbers, not their rows.
  bool lists_groups;

  WK_PORTABLE void place(i64 group, i64 rank) const {
    store_word(output, rank, output_width, lists_groups ? group : rows[group]);
  }
};

struct ranked_bitmap {
  const u64* words;
  /// The marks before each word.
  const i64* before;

  [[nodiscard]] WK_PORTABLE bool has(u64 row) const { return (words[row / 64] >> (row % 64) & 1) != 0; }

  [[nodiscard]] WK_PORTABLE i64 rank(u64 row) const {
    return before[row / 64] + count_ones(words[row / 64] & low_bits(row % 64));
  }
};

struct mark_rows {
  const u64* rows;
  /// Where set, only groups of size 1 are marked.
  const u64* group_sizes;
  u64* words;

  WK_PORTABLE void operator()(i64 group) const {
    if (group_sizes == nullptr || group_sizes[group] == 1)
      atomic_or(words + (rows[group] / 64), 1ULL << rows[group] % 64);
  }
};

struct count_marks {
  const u64* words;
  i64* counts;

  WK_PORTABLE void operator()(i64 word) const { counts[word] = count_ones(words[word]); }
};

struct place_groups {
  ordering_job job;
  ranked_bitmap marks;

  WK_PORTABLE void operator()(i64 group) const { job.place(group, marks.rank(job.rows[group])); }
};

/// Runs on every row, and so writes in order where `place_groups` would scatter.
struct list_marked_rows {
  ranked_bitmap marks;
  void* output;
  u32 output_width;

  WK_PORTABLE void operator()(i64 row) const {
    if (marks.has(row)) store_word(output, marks.rank(row), output_width, row);
  }
};

}  // namespace warpkey::detail
