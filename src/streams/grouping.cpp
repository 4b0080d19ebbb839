// Distinct and group-by as reductions.
#include <algorithm>

#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "ops/holistic.hpp"
#include "ops/reproducible.hpp"
#include "streams/operators.hpp"
#include "streams/reduce.hpp"
#include "streams/schema.hpp"
#include "warpkey/partial.hpp"

namespace warpkey::detail::streamed {
namespace {

/// For `keep::none`, each key's first and last rows, which tell whether it has several.
column rows_to_keep(context& ctx, const table_view& rows, const column_names& keys, keep which) {
  if (which != keep::none) return distinct_indices(ctx, rows, keys, which);
  const column both = copier(ctx.backend(), ctx.backend())(
      "rows", {distinct_indices(ctx, rows, keys, keep::first), distinct_indices(ctx, rows, keys, keep::last)});
  return std::move(in_memory::distinct(ctx, {{"rows", both}}, {}, keep::any).release().front().values);
}

bool gives_row_numbers(const aggregation& request) {
  return request.function == agg::argmin || request.function == agg::argmax;
}

/// A reproducible result would need the digits of the whole column before the first state.
bool has_state(const table_view& schema, const aggregation& request, float_results floats) {
  if (is_holistic(request.function)) return false;
  return floats == float_results::fastest || (request.function != agg::product && !adds_floats(schema, request));
}

batch_source selected(workspace& space, batch_source rows, column_names names) {
  for (batch part : rows) {
    part = space.admit(part.view.select(names), part.owner);
    co_yield std::move(part);
  }
}

/// The states are the rows themselves, with their numbers in the column `row` if anything needs those.
void plan_without_states(reduction& plan, const std::vector<aggregation>& aggregations, float_results floats,
                         const std::string& row, bool is_numbered) {
  plan.update = [=](context& ctx, const table_view& rows, i64 first) {
    const column numbers = row_numbers(ctx, first, is_numbered ? rows.rows() : 0);
    return copier(ctx.backend(), ctx.backend())({is_numbered ? rows.with_column(row, numbers) : rows});
  };
  plan.finish = [=, by = plan.keys](context& ctx, const table_view& rows) {
    std::vector<named_column> columns =
        in_memory::group_by(ctx, rows, by, aggregations, group_order::any, floats).release();
    for (std::size_t at = 0; at < aggregations.size(); ++at) {
      column& values = columns[by.size() + at].values;
      if (gives_row_numbers(aggregations[at])) values = gather(ctx.backend(), rows[row], row_list::of(values));
    }
    return table(std::move(columns));
  };
}

void plan_with_states(reduction& plan, const partial_aggregation& steps, const std::string& row, bool is_numbered) {
  plan.update = [=](context& ctx, const table_view& rows, i64 first) {
    return steps.update(ctx, is_numbered ? rows.with_column(row, row_numbers(ctx, first, rows.rows())) : rows, first);
  };
  plan.merge = [=](context& ctx, const table_view& states) { return steps.merge(ctx, states); };
  plan.finish = [=](context& ctx, const table_view& states) { return steps.finish(ctx, states); };
}

}  // namespace

column_names columns_used(const column_names& by, const std::vector<aggregation>& aggregations) {
  column_names used = by;
  for (const aggregation& request : aggregations) {
    for (const std::optional<std::string>& name : {request.input, request.second_input}) {
      if (name && !std::ranges::contains(used, *name)) used.push_back(*name);
    }
  }
  return used;
}

batch_source distinct(workspace& space, input given, column_names on, keep which) {
  const column_names keys = on.empty() ? given.schema.names() : std::move(on);
  const step once = [=](context& ctx, const table_view& rows) { return in_memory::distinct(ctx, rows, keys, which); };
  reduction plan{keys, once, [=](context& ctx, const table_view& rows, i64 /*first*/) { return once(ctx, rows); }, once,
                 once};
  if (which == keep::any) return reduce(space, std::move(given.rows), std::move(plan));

  const std::string row = plan.order.emplace_back(unused_name("row", given.schema));
  plan.update = [=](context& ctx, const table_view& rows, i64 first) {
    backend& device = ctx.backend();
    const column kept = rows_to_keep(ctx, rows, keys, which);
    std::vector<named_column> columns = gather(device, rows, row_list::of(kept)).release();
    columns.push_back({row, make_column(device, type_id::int64, kept.size(),
                                        shifted_integers(device, ref_of(kept), kept.size(), first))});
    return table(std::move(columns));
  };
  plan.merge = [=](context& ctx, const table_view& states) {
    return gather(ctx.backend(), states, row_list::of(rows_to_keep(ctx, states, keys, which)));
  };
  return reduce(space, std::move(given.rows), std::move(plan));
}

batch_source group_by(workspace& space, input given, const column_names& by, std::vector<aggregation> aggregations,
                      group_order order, float_results floats) {
  const column_names used = columns_used(by, aggregations);
  reduction plan{by, [=](context& ctx, const table_view& rows) {
                   return in_memory::group_by(ctx, rows, by, aggregations, order, floats);
                 }};
  // It must differ from the names of the input, the result and the states.
  std::string row = unused_name("row", given.schema);
  while (std::ranges::contains(aggregations, row, &aggregation::name)) row = unused_name(row.append("_"), given.schema);
  const bool needs_first_rows = order == group_order::first_seen;
  if (needs_first_rows) aggregations.push_back({row, row, agg::min});
  if (order != group_order::any) plan.order = needs_first_rows ? column_names{row} : by;
  plan.drops_order = needs_first_rows;

  const table_view schema = given.schema.with_column(row, column_view(type_id::int64, 0, nullptr));
  if (std::ranges::all_of(aggregations,
                          [&](const aggregation& request) { return has_state(schema, request, floats); })) {
    plan_with_states(plan, partial_aggregation(schema, by, aggregations), row, needs_first_rows);
  } else {
    plan_without_states(plan, aggregations, floats, row,
                        needs_first_rows || std::ranges::any_of(aggregations, gives_row_numbers));
  }
  return reduce(space, selected(space, std::move(given.rows), used), std::move(plan));
}

}  // namespace warpkey::detail::streamed
