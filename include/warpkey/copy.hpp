#pragma once

#include "warpkey/context.hpp"
#include "warpkey/table.hpp"

namespace warpkey {

/// Copies host data to the context's device. The source may be freed on return.
/// Views of strings and binaries become large strings and binaries.
column from_host(context& ctx, const column_view& values);
table from_host(context& ctx, const table_view& input);

/// Copies data on the context's device to the host, and waits for it.
column to_host(context& ctx, const column_view& values);
table to_host(context& ctx, const table_view& input);

}  // namespace warpkey
