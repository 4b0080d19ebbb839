#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "measure.hpp"
#include "workload.hpp"

namespace warpkey::bench {

struct bench_case {
  std::string name;
  /// On an H100 80GB HBM3, for a peer that the workload cannot run itself.
  std::optional<peer_time> recorded_peer;
  /// The most that Warpkey should take on that card.
  std::optional<double> target_ms;
  /// In place of `target_ms`: as a multiple of the peer's time.
  std::optional<double> target_over_peer;
  std::function<std::unique_ptr<workload>(workshop&)> prepare;
};

inline constexpr const char* peer_times_note =
    "Measured peers ran in this program, by the same method. Recorded figures are from an H100 80GB HBM3 and another "
    "run: libcudf is the faster of 25.02 and 26.08, cuCollections is of August 2026, and PyTorch is 2.11.";

/// For names: "100", "1e6" or "3e4".
std::string short_number(double value);

/// A point of the curves: over the keys at 1e8 rows, and over the rows with as many keys. Each number is odd, and about
/// three times the one before.
struct curve_point {
  std::string prefix;
  double rows;
  double keys;
};

std::vector<curve_point> curve_points();

std::vector<bench_case> all_cases();

}  // namespace warpkey::bench
