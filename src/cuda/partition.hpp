// The kernels that split rows into pieces by hash. They keep no order within a piece.
#pragma once

#include "cuda/runtime.hpp"
#include "cuda/status.hpp"
#include "keys/hash.hpp"
#include "keys/packed_key.hpp"

namespace warpkey::detail::cuda {

inline constexpr int most_fanout_bits = 8;
inline constexpr int most_piece_bits = 15;

/// A piece is the top bits of a hash. The first pass splits by `coarse_bits` of them, and the second by the rest.
struct piece_scheme {
  hasher hash;
  u32 coarse_bits;
  u32 fine_bits;

  [[nodiscard]] WK_PORTABLE u32 pieces() const { return 1U << (coarse_bits + fine_bits); }
};

struct histogram_args {
  packed_key keys;
  piece_scheme scheme;
  u32 rows;
  u32* counts;
  step_status* status;
};

/// The rows that one block of the second pass moves, all of one coarse piece.
struct alignas(16) fine_tile {
  row_segment rows;
  u32 coarse_piece;
};

struct layout_args {
  const u32* counts;
  piece_scheme scheme;
  u32 tile_rows;
  /// One more than there are pieces.
  u32* starts;
  u32* coarse_cursors;
  u32* fine_cursors;
  /// `rows / tile_rows` and one for each coarse piece.
  fine_tile* tiles;
};

struct scatter_args {
  packed_key keys;
  column_ref sources[state_program::capacity];
  /// Arrays to be written, laid out as in `moved_rows`.
  column_ref targets[state_program::capacity];
  int operand_count;
  void* target_keys;
  hasher hash;
  u32 digit_shift;
  u32 digits;
  u32 rows;
  u32* cursors;
  /// Null in the first pass.
  const fine_tile* tiles;
};

u32 scatter_tile_rows(u32 word_bytes);

void launch_histogram(const queue& on, u32 word_bytes, const histogram_args& args);
void launch_layout(const queue& on, const layout_args& args);
void launch_scatter(const queue& on, u32 word_bytes, i64 tiles, const scatter_args& args);

}  // namespace warpkey::detail::cuda
