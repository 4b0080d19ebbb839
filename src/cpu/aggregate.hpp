#pragma once

#include <optional>

#include "core/backend.hpp"
#include "states/job.hpp"

namespace warpkey::detail::cpu {

std::optional<groups> aggregate(backend& device, int threads, const aggregate_job& job);

}  // namespace warpkey::detail::cpu
