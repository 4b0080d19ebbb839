#include "warpkey/sort_table.hpp"

#include <algorithm>
#include <utility>

#include "core/trace.hpp"
#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/dictionary.hpp"
#include "ops/gather.hpp"
#include "ops/in_memory.hpp"
#include "ops/row_order.hpp"
#include "ops/validate.hpp"
#include "warpkey/error.hpp"

namespace warpkey {
namespace {

using namespace detail;

void check_sort(backend& device, const table_view& input, const std::vector<sort_key>& by, std::optional<i64> limit) {
  if (by.empty()) throw invalid_argument("sort needs at least one key column in 'by'");
  if (limit.value_or(0) < 0) throw invalid_argument("'limit' must not be negative");
  validate(device, input);
  require_sortable(input.rows());
  device.report = {};
}

column_ref directed(column_ref source, const sort_key& key) {
  source.is_descending = key.order == direction::descending;
  source.has_nulls_first = key.placement == nulls::first;
  return source;
}

column order_of(backend& device, const table_view& input, const std::vector<sort_key>& by, std::optional<i64> limit) {
  std::vector<comparable_values> decoded;
  std::vector<column_ref> columns;
  columns.reserve(by.size());
  for (const sort_key& key : by)
    columns.push_back(directed(decoded.emplace_back(device, key.name, input[key.name]).source(), key));
  const i64 count = std::min(limit.value_or(input.rows()), input.rows());
  const data_type type = index_type(device, input.rows());
  const auto width = static_cast<u32>(byte_width(type));
  buffer order = device.allocate(count * width);
  write_row_order(device, columns, input.rows(), count, {order.data(), width});
  return make_column(device, type, count, std::move(order));
}

/// A lone number comes out of the sort itself, and one other array can move with it. Both are quicker than a gather.
std::optional<table> try_sort_by_number(backend& device, const table_view& input, const sort_key& key) {
  const column_view& keys = input[key.name];
  const i64 rows = input.rows();
  if (rows == 0 || keys.dictionary || is_nested(keys.type) || !sorts_as_words(device, ref_of(keys), rows)) return {};
  column_names names = input.names();
  const auto place = std::ranges::find(names, key.name) - names.begin();
  names.erase(names.begin() + place);
  const table_view others = input.select(names);

  buffer words = device.allocate(rows * byte_width(keys.type));
  sort_job job{.sorted_words = words.data()};
  const bool are_carried = is_one_array(others);
  if (are_carried) job.values = ref_of(others.columns().front().values);
  buffer values = device.allocate(rows * job.values.width);
  const buffer order = device.allocate<u32>(are_carried || names.empty() ? 0 : rows);
  job.sorted_values = values.data();
  job.sorted_ties = {order.data(), 4};
  const sorted_span valid = sort_as_words(device, directed(ref_of(keys), key), rows, job);

  std::vector<named_column> columns;
  if (are_carried) {
    columns.push_back({names.front(), make_column(device, others[names.front()].type, rows, std::move(values))});
  } else {
    columns = gather(device, others, row_list::of_words(order, rows, 4)).release();
  }
  buffer validity =
      keys.validity != nullptr ? placed_bits(device, {nullptr, 0, valid.count}, valid.first, rows) : buffer();
  columns.insert(columns.begin() + place,
                 {key.name, make_column(device, keys.type, rows, std::move(words), std::move(validity))});
  return table(std::move(columns));
}

}  // namespace

column argsort(context& ctx, const table_view& input, const std::vector<sort_key>& by,
               std::optional<std::int64_t> limit) {
  const trace_range range("warpkey::argsort");
  std::vector<named_view> keys;
  for (const sort_key& key : by) {
    if (!std::ranges::contains(keys, key.name, &named_view::name)) keys.push_back({key.name, input[key.name]});
  }
  check_sort(ctx.backend(), table_view(std::move(keys)), by, limit);
  return order_of(ctx.backend(), input, by, limit);
}

table detail::in_memory::sort(context& ctx, const table_view& input, const std::vector<sort_key>& by,
                              std::optional<std::int64_t> limit) {
  const trace_range range("warpkey::sort");
  backend& device = ctx.backend();
  check_sort(device, input, by, limit);
  if (by.size() == 1 && limit.value_or(input.rows()) >= input.rows()) {
    if (std::optional<table> sorted = try_sort_by_number(device, input, by.front())) return std::move(*sorted);
  }
  return gather(device, input, row_list::of(order_of(device, input, by, limit)));
}

}  // namespace warpkey
