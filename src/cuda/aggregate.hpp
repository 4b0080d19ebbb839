#pragma once

#include <algorithm>
#include <optional>

#include "cuda/backend.hpp"
#include "states/job.hpp"

namespace warpkey::detail::cuda {

/// Chooses a strategy, and falls back to a more general one where the estimate was too low.
std::optional<groups> aggregate(cuda_backend& device, const aggregate_job& job);

/// The single-launch route for short inputs of packed keys. Empty where it does not apply, or did not succeed.
std::optional<groups> try_exchange(cuda_backend& device, const aggregate_job& job);

/// The partitioned strategy, for packed keys.
std::optional<groups> aggregate_by_pieces(cuda_backend& device, const aggregate_job& job);

/// The groups to make room for. Kernels count on past it, so that a second try knows how many there are.
inline i64 output_capacity(const aggregate_job& job) { return std::min(job.rows, (job.estimate.most * 9 / 8) + 8192); }

inline bool fits_output(const aggregate_job& job, i64 groups, i64 capacity) {
  return groups <= capacity || (!job.wants_keys && job.program.word_count == 0);
}

/// Guesses again, after the last guess proved too low.
inline void raise_estimate(cuda_backend& device, aggregate_job& job, i64 groups) {
  ++device.report.retries;
  job.estimate.groups = std::min(groups, job.rows);
  job.estimate.most = std::max(job.estimate.most, job.estimate.groups);
  // A sample that missed so many keys saw mostly a few common ones.
  job.estimate.is_skewed = true;
}

}  // namespace warpkey::detail::cuda
