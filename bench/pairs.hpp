// The workloads on uint64 keys with uint64 values.
#pragma once

#include <cstdint>
#include <memory>

#include "warpkey/context.hpp"
#include "workload.hpp"

namespace warpkey::bench {

std::unique_ptr<workload> make_pair_sort(context& ctx, std::int64_t rows);

/// Keys are drawn from 0.28 times as many as there are rows.
std::unique_ptr<workload> make_distinct_by_key(context& ctx, std::int64_t rows);

}  // namespace warpkey::bench
