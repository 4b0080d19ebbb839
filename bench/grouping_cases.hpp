#pragma once

#include <vector>

#include "cases.hpp"

namespace warpkey::bench {

/// Distinct and group-by. Names read operator/variant/keys[/distribution]/n<rows>/k<keys>.
std::vector<bench_case> grouping_cases();

}  // namespace warpkey::bench
