#pragma once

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

/// Guesses again, after a table for the last guess overflowed.
inline void raise_estimate(cuda_backend& device, aggregate_job& job, i64 groups) {
  ++device.report.retries;
  job.estimate.groups = job.estimate.most = std::min(groups, job.rows);
  // A sample that missed so many keys saw mostly a few common ones.
  job.estimate.is_skewed = true;
}

}  // namespace warpkey::detail::cuda
