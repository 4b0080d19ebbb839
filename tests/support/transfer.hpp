#pragma once

// Moves host tables to and from Arrow's layout on a device.

#include <cstdint>
#include <vector>

#include "host_table.hpp"
#include "warpkey/context.hpp"
#include "warpkey/table.hpp"

namespace warpkey::test {

/// A table both as host values and on a device, where it is as awkward as Arrow allows: garbage lies under nulls,
/// true bytes are not just 1, and dictionaries hold repeated and null values.
///
/// Its buffers travel as raw bytes, because `from_host` would tidy all that away.
class test_table {
 public:
  /// With `padding`, the columns are slices that have that many other rows on either side.
  test_table(context& ctx, host_table rows, std::int64_t padding = 0);

  [[nodiscard]] const host_table& host() const { return host_; }

  [[nodiscard]] const table_view& view() const { return view_; }

 private:
  host_table host_;
  std::vector<column> buffers_;
  table_view view_;
};

/// Dictionaries come back as their values.
host_column download(context& ctx, const column_view& values);
host_table download(context& ctx, const table_view& input);

/// An integer column, with `null_number` for nulls.
numbers download_numbers(context& ctx, const column_view& values);

}  // namespace warpkey::test
