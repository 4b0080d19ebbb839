// Sizes, fills and reads one table in global memory.
#pragma once

#include <algorithm>

#include "cuda/backend.hpp"
#include "cuda/table.hpp"
#include "states/job.hpp"

namespace warpkey::detail::cuda {

/// The most groups for which a hash table stays in L2.
i64 cached_groups(const cuda_backend& device, const aggregate_job& job);

/// The entries [first, capacity) of `arrays`, for a step to append to.
struct output_range {
  const groups& arrays;
  i64 first;
  i64 capacity;

  [[nodiscard]] group_output for_kernel(const cuda_backend& device, u32 word_bytes, step_status* status) const;
};

/// Waits for the step that was last given an output.
step_outcome await_outcome(const cuda_backend& device);

class table_pass {
 public:
  /// A table for `job.estimate`. It cannot overflow if that has as many groups as the job has rows.
  table_pass(cuda_backend& device, const aggregate_job& job, bool is_direct);

  /// Whether every group was expected to find room in each block's shared memory.
  [[nodiscard]] bool is_on_chip() const { return is_on_chip_; }

  [[nodiscard]] i64 most_groups() const { return std::min<i64>(job_.rows, args_.table.slots); }

  /// `representatives` is as in `accumulate_args`.
  step_outcome run(const output_range& output, u32* representatives = nullptr);

  /// For a job whose `rows` are the total of these segments.
  step_outcome run_segments(const output_range& output, const row_segment* segments, u32 count);

 private:
  step_outcome launch(const output_range& output);

  cuda_backend& device_;
  const aggregate_job& job_;
  accumulate_args args_;
  buffer memory_;
  bool is_on_chip_ = false;
};

}  // namespace warpkey::detail::cuda
