// What goes into and comes out of a back end's `aggregate` step.
#pragma once

#include <vector>

#include "keys/key_plan.hpp"
#include "states/program.hpp"

namespace warpkey::detail {

struct aggregate_job {
  /// From 1 to 2^31 - 1.
  i64 rows;
  const key_plan& keys;
  /// Set where the plan is wide.
  const wide_key* wide;
  const state_program& program;
  group_estimate estimate;
  bool wants_keys;
};

/// One entry per group, in no promised order. Buffers may be longer than `count` needs.
struct groups {
  i64 count = 0;
  /// Key words, if they were wanted.
  buffer keys;
  /// One array for each word of the program.
  std::vector<buffer> words;
};

/// Arrays for rows on the move: key words, and the program reading its operands from beside them.
/// There, booleans and validity take a byte per row.
struct moved_rows {
  moved_rows(const backend& device, i64 rows, u32 word_bytes, const state_program& original);

  buffer keys;
  state_program program;
  std::vector<buffer> operands;
};

groups allocate_groups(const backend& device, i64 capacity, const aggregate_job& job);

}  // namespace warpkey::detail
