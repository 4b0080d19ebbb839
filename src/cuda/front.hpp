// Chooses the table that each block keeps in shared memory in front of the global one.
#pragma once

#include "cuda/backend.hpp"
#include "cuda/table.hpp"
#include "states/job.hpp"

namespace warpkey::detail::cuda {

struct front_choice {
  shared_shape shape;
  /// Every group is expected to find room.
  bool holds_all = false;
};

front_choice choose_front(const cuda_backend& device, const aggregate_job& job, addressing kind, int threads);

}  // namespace warpkey::detail::cuda
