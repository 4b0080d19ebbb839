// Times a workload, counts its memory and checks its result.
#pragma once

#include <optional>
#include <string>

#include "warpkey/device.hpp"
#include "warpkey/tuning.hpp"
#include "workload.hpp"

namespace warpkey::bench {

struct peer_time {
  std::string name;
  double ms = 0;
};

struct measurement {
  /// Of the whole call and its final wait.
  double median_ms = 0;
  /// The peak beyond input and output, in units of 10^6 bytes.
  double working_mb = 0;
  plan_report plan;
  /// The fastest of the workload's peers, timed in the same way.
  std::optional<peer_time> peer;
  /// Empty if the result was right.
  std::string fault;
};

/// Without `runs`, small inputs get more of them.
measurement measure(workload& work, device where, const tuning& overrides, std::optional<int> runs);

}  // namespace warpkey::bench
