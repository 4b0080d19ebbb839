// Tasks that put distinct row numbers in order: mark them in a bitmap, and count the marks before each.
#pragma once

#include "core/column_ref.hpp"

namespace warpkey::detail {

/// An array that gets one entry for each of some rows: the row's number, or its value in a column.
struct row_listing {
  column_ref source;
  void* output;
  u32 width;

  [[nodiscard]] WK_PORTABLE u64 entry(u64 row) const { return source.raw(static_cast<i64>(row)); }

  WK_PORTABLE void place(u64 entry, i64 rank) const { store_word(output, rank, width, entry); }
};

/// Orders groups by a row of each.
struct ordering_job {
  const u64* rows;
  i64 count;
  /// Above every row number.
  i64 population;
  row_listing listing;
  /// The listing reads its source at the group's own number, not at its row.
  bool lists_groups;

  [[nodiscard]] WK_PORTABLE u64 entry(u64 group, u64 row) const { return listing.entry(lists_groups ? group : row); }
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

/// The bit that stands for each group's row.
struct row_bits {
  const u64* rows;
  u32 shift = 0;
  /// Where set, the bitmap leaves out the words that this one does not mark.
  ranked_bitmap directory = {};

  WK_PORTABLE u64 operator[](i64 group) const {
    const u64 row = rows[group] >> shift;
    return directory.words == nullptr ? row : (directory.rank(row / 64) * 64) + (row % 64);
  }
};

struct mark_rows {
  row_bits bits;
  u64* words;
  /// It sets only the bits of this stretch.
  i64 first = 0;
  i64 length = INT64_MAX;

  WK_PORTABLE void operator()(i64 group) const {
    const u64 bit = bits[group];
    if (bit - first < static_cast<u64>(length)) atomic_or(words + (bit / 64), 1ULL << bit % 64);
  }
};

struct place_groups {
  ordering_job job;
  row_bits bits;
  ranked_bitmap marks;

  WK_PORTABLE void operator()(i64 group) const {
    job.listing.place(job.entry(group, job.rows[group]), marks.rank(bits[group]));
  }
};

/// Runs on every row, and so writes in order where `place_groups` would scatter.
struct list_marked_rows {
  ranked_bitmap marks;
  row_listing listing;
  i64 first_place = 0;
  /// Unless it is -1, the other rows are listed too.
  i64 first_unmarked_place = -1;

  struct fetched {
    u64 entry;
    i64 row;
    u64 marks;
    i64 before;
  };

  [[nodiscard]] WK_PORTABLE fetched fetch(i64 row) const {
    return {listing.entry(row), row, load<u64>(marks.words + (u64(row) / 64)),
            load<i64>(marks.before + (u64(row) / 64))};
  }

  WK_PORTABLE void place(const fetched& own) const {
    const u32 bit = u64(own.row) % 64;
    const i64 rank = own.before + count_ones(own.marks & low_bits(bit));
    const bool is_marked = (own.marks >> bit & 1) != 0;
    if (is_marked || first_unmarked_place >= 0)
      listing.place(own.entry, is_marked ? first_place + rank : first_unmarked_place + own.row - rank);
  }

  WK_PORTABLE void operator()(i64 row) const { place(fetch(row)); }

  [[nodiscard]] bool try_range(i64 begin, i64 end) const {
    if (first_unmarked_place >= 0) return false;
    for (i64 first = begin; first < end; first += 64) {
      i64 next = first_place + marks.before[first / 64];
      for (u64 bits = marks.words[first / 64]; bits != 0; bits &= bits - 1)
        listing.place(listing.entry(first + trailing_zeros(bits)), next++);
    }
    return true;
  }
};

}  // namespace warpkey::detail
