#pragma once

#include <vector>

#include "cases.hpp"

namespace warpkey::bench {

/// Reductions, scans and selections. Names read array/operator/type[/variant]/n2^<power>.
std::vector<bench_case> array_cases();

}  // namespace warpkey::bench
