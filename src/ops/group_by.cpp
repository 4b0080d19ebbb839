#include "warpkey/group_by.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "core/trace.hpp"
#include "ops/aggregates.hpp"
#include "ops/grouping.hpp"
#include "ops/holistic.hpp"
#include "ops/in_memory.hpp"
#include "ops/ordering.hpp"
#include "ops/validate.hpp"

namespace warpkey {
namespace {

using namespace detail;

table sorted_by(context& ctx, const table& groups, const column_names& by) {
  std::vector<sort_key> sort_keys;
  sort_keys.reserve(by.size());
  for (const std::string& name : by) sort_keys.push_back({name});
  const plan_report report = ctx.backend().report;
  table sorted = in_memory::sort(ctx, groups, sort_keys);
  ctx.backend().report = report;
  return sorted;
}

}  // namespace

table detail::aggregate_states(context& ctx, const table_view& input, const column_names& by,
                               const std::vector<aggregation>& aggregations, group_order order, digit_spans* spans,
                               const partial_step* step) {
  if (order == group_order::sorted)
    return sorted_by(ctx, aggregate_states(ctx, input, by, aggregations, group_order::any, spans, step), by);
  backend& device = ctx.backend();
  const table_view key_view = input.select(by);
  const key_columns keys(device, key_view);

  std::vector<named_column> result;
  std::span<const aggregation> left = aggregations;
  do {
    aggregate_batch batch(device, input, spans, step);
    for (; !left.empty() && batch.has_room(left.front()); left = left.subspan(1)) batch.add(left.front());
    // The passes of a very long list line up by all giving the same order.
    if (!left.empty()) order = group_order::first_seen;
    const int first_row = order == group_order::first_seen ? batch.add_first_row() : -1;

    const bool needs_keys = result.empty();
    grouping found(device, keys, batch.program(), needs_keys ? group_identity::key : group_identity::none);
    std::vector<named_column> columns = needs_keys ? found.take_keys().release() : std::vector<named_column>();
    std::ranges::move(batch.finish(found.count(), found.words()), std::back_inserter(columns));
    if (first_row >= 0) {
      const u64* rows = found.words()[first_row].data<u64>();
      const column sequence = groups_in_order(device, {rows, found.count(), input.rows()});
      for (named_column& entry : columns) entry.values = gather(device, entry.values, row_list::of(sequence));
    }
    std::ranges::move(columns, std::back_inserter(result));
  } while (!left.empty());
  return table(std::move(result));
}

numbered_groups group_ids(context& ctx, const table_view& keys, group_order order) {
  const trace_range range("warpkey::group_ids");
  table groups = in_memory::group_by(ctx, keys, keys.names(), {}, order);
  column ids = ids_in(ctx, groups, keys);
  return {std::move(ids), std::move(groups)};
}

table detail::in_memory::group_by(context& ctx, const table_view& input, const column_names& by,
                                  const std::vector<aggregation>& aggregations, group_order order,
                                  float_results floats) {
  const trace_range range("warpkey::group_by");
  backend& device = ctx.backend();
  const table_view keys = input.select(by);
  check_aggregations(input, by, aggregations);
  validate(device, keys);
  for (const aggregation& request : aggregations) {
    if (request.input) validate(device, *request.input, input[*request.input]);
    if (request.second_input) validate(device, *request.second_input, input[*request.second_input]);
  }
  digit_spans spans(device, input);
  const bool is_reproducible = floats == float_results::reproducible;
  const auto needs_ids = [&](const aggregation& request) {
    return is_holistic(request.function) || (is_reproducible && spans.is_too_wide(request));
  };

  // The others run as if those were not there.
  std::vector<aggregation> others;
  const bool has_any_by_id = std::ranges::any_of(aggregations, needs_ids);
  if (has_any_by_id) std::ranges::remove_copy_if(aggregations, std::back_inserter(others), needs_ids);
  table groups = aggregate_states(ctx, input, by, has_any_by_id ? others : aggregations, order,
                                  is_reproducible ? &spans : nullptr);
  if (!has_any_by_id) return groups;

  // Narrow ids sort and group sooner.
  context narrow = ctx.clone();
  narrow.use_64_bit_indices(false);
  const column ids = ids_in(narrow, groups.view().select(by), keys);
  std::vector<named_column> columns = std::move(groups).release();
  auto place = std::ssize(by);
  for (const aggregation& request : aggregations) {
    if (needs_ids(request))
      columns.insert(columns.begin() + place, {request.name, aggregate_by_id(narrow, input, ids, request, floats)});
    ++place;
  }
  return table(std::move(columns));
}

}  // namespace warpkey
