// The kernel that aggregates rows into one table in global memory.
#pragma once

#include "cuda/runtime.hpp"
#include "cuda/status.hpp"
#include "keys/packed_key.hpp"
#include "keys/wide_key.hpp"
#include "warpkey/tuning.hpp"

namespace warpkey::detail::cuda {

/// How a key finds its slot.
enum class addressing : u8 {
  hashed,  ///< `keys` holds the words, in 16-byte buckets, and then the side slot
  direct,  ///< the key is the slot; `keys` is a bitmap of those in use, unless a state word shows that
  wide,    ///< `keys` holds a hash above a row number
  text,    ///< as `wide`, for one string, whose first bytes follow in the slot
};

struct global_table {
  static constexpr u32 bucket_bytes = 16;
  static constexpr u32 text_slot_bytes = 32;

  void* keys;
  /// Word `w` of slot `s` is at `w * slots + s`.
  u64* states;
  step_status* status;
  i64 key_bytes;
  u32 slots;
  /// The places that a probe can start at: buckets, or slots for wide keys.
  u32 homes;
  /// More probes than this count as overflow.
  u32 most_probes;
  int witness_word;
  hasher hash;
  addressing kind;
};

struct accumulate_args {
  packed_key packed;
  wide_key wide;
  state_program program;
  global_table table;
  /// A block's own table, which takes the rows of the first keys to arrive and is merged at the end.
  shared_shape front;
  /// The rows are these segments if given, else [0, rows) in steps of `segment_rows`.
  const row_segment* segments;
  u32 segment_count;
  u32 segment_rows;
  u32 rows;
  /// Where set, gets for each row of a wide key the row that stands for its group.
  u32* representatives;
  group_output output;
};

inline constexpr int accumulate_threads = 1024;

/// The rows that a thread takes at a time.
constexpr int accumulate_items(key_width width, bool is_common_program) {
  return width >= key_width::bits128 || !is_common_program ? 4 : 8;
}

/// Clears the table, fills it, appends its groups to the output and sends the outcome. It is one cooperative kernel,
/// since for a small input a launch takes longer than any of those.
template <key_width Width>
void launch_accumulate(const queue& on, launch_shape shape, const accumulate_args& args);

}  // namespace warpkey::detail::cuda
