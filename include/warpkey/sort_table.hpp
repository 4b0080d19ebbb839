#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpkey/context.hpp"
#include "warpkey/sort.hpp"
#include "warpkey/table.hpp"

namespace warpkey {

enum class nulls : std::uint8_t { last, first };

/// A column of any key type. Strings compare by unsigned bytes, and dictionaries by value.
struct sort_key {
  std::string name;
  direction order = direction::ascending;
  /// Holds in either direction.
  nulls placement = nulls::last;
};

/// The rows in a stable order of `by` (at least one column), or only the first `limit` of them.
table sort(context& ctx, const table_view& input, const std::vector<sort_key>& by,
           std::optional<std::int64_t> limit = std::nullopt);

/// The numbers of the rows that `sort` returns.
column argsort(context& ctx, const table_view& input, const std::vector<sort_key>& by,
               std::optional<std::int64_t> limit = std::nullopt);

}  // namespace warpkey
