// Sizes, fills and reads one table in global memory.
#pragma once

#include "cuda/backend.hpp"
#include "cuda/table.hpp"
#include "states/job.hpp"

namespace warpkey::detail::cuda {

/// The most groups for which a hash table stays in L2.
i64 cached_groups(const cuda_backend& device, const aggregate_job& job);

/// Where a kernel should append to `target`, from entry `first` on. 
group_output output_into(cuda_backend& device, const groups& target, i64 first, i64 capacity, u32 word_bytes,
                         step_status* status);

/// Waits for the step that was last given an output.
step_outcome await_outcome(cuda_backend& device);

class table_pass {
 public:
  /// A table for `job.estimate`. It cannot overflow if that has as many groups as the job has rows.
  table_pass(cuda_backend& device, const aggregate_job& job, bool is_direct);

  /// Whether every group should find room in each block's shared memory.
  [[nodiscard]] bool is_on_chip() const { return is_on_chip_; }

  [[nodiscard]] i64 most_groups() const { return std::min<i64>(job_.rows, contents_.table.slots); }

  [[nodiscard]] step_status* status() const { return contents_.table.status; }

  /// `representatives` is as in `accumulate_args`.
  void add_all_rows(u32* representatives = nullptr);

  /// For a job whose `rows` are the total of these segments.
  void add_segments(const row_segment* segments, u32 count);

  /// Appends the groups to `target` from entry `first` on, and waits. The outcome counts only this table's groups.
  step_outcome emit(const groups& target, i64 first, i64 capacity);

 private:
  [[nodiscard]] shared_shape choose_front(int threads);
  void accumulate(const row_segment* segments, i64 segment_count, i64 segment_rows, u32* representatives);

  cuda_backend& device_;
  const aggregate_job& job_;
  table_args contents_{};
  buffer memory_;
  bool is_on_chip_ = false;
};

}  // namespace warpkey::detail::cuda
