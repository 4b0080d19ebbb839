#include "workload.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "warpkey/copy.hpp"

namespace warpkey::bench {

// Counts what the rows need, so that room to spare in a result is working memory.
std::size_t table_workload::result_bytes() const {
  const auto rows = static_cast<std::size_t>(result_.rows());
  std::size_t bytes = 0;
  for (const auto& [name, values] : result_.columns()) {
    const auto width = static_cast<std::size_t>(byte_width(values.type()));
    bytes += width != 0 ? rows * width : values.buffers().data.size();
    bytes += rows * static_cast<std::size_t>(offset_width(values.type()));
    bytes += std::min(values.buffers().validity.size(), (rows + 7) / 8);
  }
  return bytes;
}

table table_workload::table_of(std::string name, column values) {
  std::vector<named_column> columns;
  columns.push_back({std::move(name), std::move(values)});
  return table(std::move(columns));
}

void table_workload::check(context& ctx) const { check_host_copy(to_host(ctx, result_.view())); }

}  // namespace warpkey::bench
