#include "warpkey/join.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/trace.hpp"
#include "joins/assemble.hpp"
#include "joins/pairs.hpp"
#include "ops/build.hpp"
#include "ops/in_memory.hpp"
#include "ops/validate.hpp"
#include "warpkey/error.hpp"

namespace warpkey {
namespace {

using namespace detail;
using namespace detail::joins;

/// A column of the result.
struct output_column {
  std::string name;
  const column_view* left = nullptr;
  const column_view* right = nullptr;

  /// As a key with one name on both sides is in a full join.
  [[nodiscard]] bool is_merged() const { return left != nullptr && right != nullptr; }
};

std::vector<output_column> plan_columns(const table_view& left, const table_view& right, const column_names& left_on,
                                        const column_names& right_on, const join_options& options) {
  std::set<std::string_view> shared_keys;
  for (std::size_t at = 0; at < left_on.size(); ++at) {
    if (left_on[at] == right_on[at]) shared_keys.insert(left_on[at]);
  }
  std::vector<output_column> columns;
  std::set<std::string> left_names;
  for (const auto& [name, values] : left.columns()) {
    const bool needs_right =
        shared_keys.contains(name) && (options.how == join_kind::right || options.how == join_kind::full);
    columns.push_back({name, needs_right && options.how == join_kind::right ? nullptr : &values,
                       needs_right ? &right[name] : nullptr});
    left_names.insert(name);
    if (columns.back().is_merged()) common_type(name, values, right[name]);
  }
  if (only_filters(options.how)) return columns;
  std::set<std::string> names = left_names;
  for (const auto& [name, values] : right.columns()) {
    if (shared_keys.contains(name)) continue;
    columns.push_back({left_names.contains(name) ? name + options.suffix : name, nullptr, &values});
    if (!names.insert(columns.back().name).second) {
      throw invalid_argument("the result would have two columns named '" + columns.back().name +
                             "'; choose another 'suffix'");
    }
  }
  return columns;
}

/// With the row numbers, and without the bytes of strings.
result_limit least_row_bytes(const std::vector<output_column>& columns) {
  i64 bytes = 8;
  for (const output_column& entry : columns) {
    const data_type& type = (entry.left != nullptr ? entry.left : entry.right)->type;
    bytes += std::max(
        offset_width(type),
        ref_of(*(entry.left != nullptr ? entry.left : entry.right)).form == layout::views ? 8 : byte_width(type));
  }
  return {bytes};
}

/// Gathers one side's columns together, and puts them in their places. Those of `matched_keys` have no null at `rows`.
void take_side(backend& device, const std::vector<output_column>& planned, const column_view* output_column::* side,
               const row_numbers& rows, const column_names& matched_keys, std::vector<std::optional<column>>& columns) {
  std::vector<named_view> sources;
  std::vector<std::size_t> places;
  for (std::size_t at = 0; at < planned.size(); ++at) {
    if (planned[at].*side == nullptr || planned[at].is_merged()) continue;
    sources.push_back({planned[at].name, *(planned[at].*side)});
    // A gather may read rows that it does not pick, and a null view may point anywhere.
    column_view& values = sources.back().values;
    if (std::ranges::contains(matched_keys, planned[at].name) && ref_of(values).form != layout::views)
      values.validity = nullptr;
    places.push_back(at);
  }
  std::vector<named_column> taken = gather(device, table_view(std::move(sources)), list_of(rows)).release();
  for (std::size_t at = 0; at < places.size(); ++at) columns[places[at]] = std::move(taken[at].values);
}

}  // namespace

table detail::in_memory::join(context& ctx, const table_view& left, const table_view& right,
                              const column_names& left_on, const column_names& right_on, const join_options& options,
                              join_kind rows_wanted) {
  const trace_range range("warpkey::join");
  backend& device = ctx.backend();
  require_kind(options.how);
  validate(device, left);
  validate(device, right);
  const table_view left_keys = left.select(left_on);
  const table_view right_keys = right.select(right_on);
  require_comparable(left_keys, right_keys);
  const std::vector<output_column> planned = plan_columns(left, right, left_on, right_on, options);
  const joined_rows rows = join_rows(ctx, left_keys, right_keys, {rows_wanted, options.nulls_equal, options.order},
                                     least_row_bytes(planned));

  std::vector<named_column> columns;
  try {
    std::vector<std::optional<column>> taken(planned.size());
    const bool drops_nulls =
        !options.nulls_equal && (rows_wanted == join_kind::inner || rows_wanted == join_kind::semi);
    take_side(device, planned, &output_column::right, rows.right, {}, taken);
    take_side(device, planned, &output_column::left, rows.left, drops_nulls ? left_on : column_names{}, taken);
    for (const auto& [name, from_left, from_right] : planned) {
      std::optional<column>& done = taken[columns.size()];
      columns.push_back(
          {name, done ? std::move(*done)
                      : merge_keys(ctx, name, *from_left, list_of(rows.left), *from_right, list_of(rows.right))});
    }
  } catch (const out_of_memory& cause) {
    throw out_of_memory("the join has " + std::to_string(rows.left.count) + " rows: " + cause.what());
  }
  return table(std::move(columns));
}

}  // namespace warpkey
