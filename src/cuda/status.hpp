#pragma once

#include "states/program.hpp"

namespace warpkey::detail::cuda {

/// What kernels tell the host. It lives in device memory.
struct alignas(16) step_status {
  u32 is_outside_plan;
  u32 has_overflowed;
  /// Counts on past the output's capacity.
  u32 groups;
  u32 deferred_pieces;
  u32 deferred_segments;
  u32 deferred_rows;
  u32 finished_blocks;
};

/// The gist of a status, which the last block of a step sends as a signal.
struct alignas(8) step_outcome {
  u32 groups;
  bool is_outside_plan;
  bool has_overflowed;
  bool has_deferred;
  bool has_arrived;
};

struct group_arrays {
  /// Null where keys are not wanted.
  void* keys;
  u64* words[state_program::capacity];
};

/// Where finished groups are appended.
struct group_output {
  group_arrays arrays;
  u32 capacity;
  step_status* status;
  u64* signal;
};

struct alignas(8) row_segment {
  u32 begin;
  u32 end;
};

/// A table in a block's shared memory.
struct shared_shape {
  /// `homes * copies`, which is even to keep the states aligned. 0 for no table.
  u32 slots = 0;
  u32 homes = 0;
  /// A power of two. Threads use separate, interleaved copies, so that few keys do not mean contention.
  u32 copies = 1;
  u32 most_probes = 0;
  /// A key is its own home.
  bool is_direct = false;

  static shared_shape of(i64 homes, i64 copies, u32 most_probes, bool is_direct = false) {
    const auto even = static_cast<u32>(homes / 2 * 2);
    return {even * static_cast<u32>(copies), even, static_cast<u32>(copies), most_probes, is_direct};
  }
};

/// In a table that lists the slots in use: a key, its states, and an entry in that list.
constexpr i64 listed_slot_bytes(u32 word_bytes, int state_words) { return word_bytes + (i64{8} * state_words) + 2; }

/// Tables mark empty slots in band. A key that equals the marker takes a side slot in the global table. A 128-bit key
/// is claimed in halves, so that no 128-bit atomic is needed; one with the marker in either half travels as wide.
inline constexpr u64 empty_marker = 0x9e3779b97f4a7c15;
inline constexpr u32 narrow_empty_marker = 0x9e3779b1;
inline constexpr u64 empty_wide_slot = ~0ULL;

}  // namespace warpkey::detail::cuda
