// The flags that Google Benchmark leaves over.
#pragma once

#include <optional>

#include "warpkey/device.hpp"
#include "warpkey/tuning.hpp"

namespace warpkey::bench {

struct options {
  device where;
  double scale = 1;
  std::optional<int> runs;
  tuning overrides;
};

void print_usage();

/// Throws `std::invalid_argument`.
options parse_options(int argc, char** argv);

}  // namespace warpkey::bench
