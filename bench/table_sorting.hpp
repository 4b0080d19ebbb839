// The workloads that find the order of a table.
#pragma once

#include <cstdint>
#include <memory>

#include "warpkey/context.hpp"
#include "workload.hpp"

namespace warpkey::bench {

/// By an int32 column of 1,000 keys, then an int64 column.
std::unique_ptr<workload> make_two_column_argsort(context& ctx, std::int64_t rows);

/// By strings of 8 to 24 bytes.
std::unique_ptr<workload> make_string_argsort(context& ctx, std::int64_t rows);

}  // namespace warpkey::bench
