#pragma once

#include <vector>

#include "cases.hpp"

namespace warpkey::bench {

/// Sort, distinct by key and voxels. Names read operator[/variant]/keys[/distribution]/n<rows>.
std::vector<bench_case> sort_cases();

}  // namespace warpkey::bench
