#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "cuda/backend.hpp"
#include "cuda/partition.hpp"
#include "cuda/sort_kernels.hpp"
#include "states/job.hpp"

namespace warpkey::detail::cuda {

/// The fewest bits, and at least one, that can number `count` things.
u32 bits_to_count(i64 count);

/// The most piece bits whose histogram fits in a block.
u32 most_histogram_bits(const cuda_backend& device);

/// For more piece bits than that: the bits of a first split into parts, each of which is then split alone.
u32 part_bits_for(const cuda_backend& device, u32 piece_bits);

/// Moves rows, with a program's operands, so that each of 2^bits pieces is contiguous. Split it once.
class partitioner {
 public:
  partitioner(cuda_backend& device, i64 rows, u32 word_bytes, const packed_key& keys, const state_program& program,
              u32 bits);

  /// By the top bits of a hash, a linear map or a curve. With `is_checked` it waits for the histogram, and returns
  /// false if a key is outside its plan or a piece would have more than `most_rows`.
  bool split(const router& route, bool is_checked, u32 most_rows = ~0U);

  /// At evenly spaced entries of the sample, in passes of up to `fanout_bits`. Ties are the first operand.
  void split(const splitter_sample& sample, u32 fanout_bits);

  /// Before the split: lets a word on the device decide whether that operand moves.
  void move_last_operand_only_if(const u32* is_wanted) { wants_last_operand_ = is_wanted; }

  /// Before the split: lets the last of several passes write over the input, which must be laid out as moved rows are.
  void reuse_input() {
    input_keys_ = const_cast<u8*>(keys());
    input_program_ = program_;
  }

  /// Where the rows are now.
  [[nodiscard]] const u8* keys() const { return keys_.fields[0].column.data; }

  [[nodiscard]] const state_program& program() const { return *program_; }

  /// Their memory, unless it is the input's.
  [[nodiscard]] moved_rows& moved() const { return *moved_; }

  [[nodiscard]] u32 pieces() const { return 1U << bits_; }

  /// One more than there are pieces.
  [[nodiscard]] const u32* starts() const { return layout_.starts; }

  /// The start and end of each piece that has rows. It waits for the device.
  [[nodiscard]] std::vector<std::pair<u32, u32>> filled_pieces() const;

  /// Cleared, for a later step to use.
  [[nodiscard]] step_status* status() const { return bookkeeping_.data<step_status>(); }

 private:
  /// Lists the tiles of the coarse pieces in `tiles_`, and sets the cursors and starts.
  void lay_out(const u32* counts, u32 coarse_bits, u32 fine_bits, u32 most_rows = ~0U, u64* signal = nullptr);
  [[nodiscard]] i64 tile_count(u32 earlier_bits) const;
  void scatter(const router& route, u32 earlier_bits, u32 bits, u32* cursors, const fine_tile* tiles);

  cuda_backend& device_;
  u32 rows_;
  u32 word_bytes_;
  u32 bits_;
  packed_key keys_;
  const state_program* program_;
  void* input_keys_ = nullptr;
  const state_program* input_program_ = nullptr;
  std::unique_ptr<moved_rows> moved_;
  buffer bookkeeping_;
  buffer tiles_;
  u32* counts_;
  const u32* wants_last_operand_ = nullptr;
  layout_args layout_{};
};

}  // namespace warpkey::detail::cuda
