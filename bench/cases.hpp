#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "workload.hpp"

namespace warpkey::bench {

/// Milliseconds on an H100 80GB HBM3.
struct recorded_times {
  std::string peer;
  double peer_ms = 0;
  /// The most that Warpkey should take.
  double target_ms = 0;
};

struct bench_case {
  std::string name;
  std::optional<recorded_times> recorded;
  std::function<std::unique_ptr<workload>(workshop&)> prepare;
};

/// Says where the recorded times come from.
inline constexpr const char* recorded_times_note =
    "Peer times are recorded figures from an H100 80GB HBM3, not measured in this run. "
    "libcudf: the faster of 25.02 and 26.08.";

std::vector<bench_case> all_cases();

}  // namespace warpkey::bench
