// Times a workload, counts its memory and checks its result.
#pragma once

#include <optional>
#include <string>

#include "warpkey/device.hpp"
#include "warpkey/tuning.hpp"
#include "workload.hpp"

namespace warpkey::bench {

struct measurement {
  /// Of the whole call and its final wait.
  double median_ms = 0;
  /// The peak beyond input and output, in units of 10^6 bytes.
  double working_mb = 0;
  plan_report plan;
  /// Empty if the result was right.
  std::string fault;
};

/// Without `runs`, small inputs get more of them.
measurement measure(const workload& work, device where, const tuning& overrides, std::optional<int> runs);

}  // namespace warpkey::bench
