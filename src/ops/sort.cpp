#include "warpkey/sort.hpp"

#include <string>

#include "core/trace.hpp"
#include "keys/sample.hpp"
#include "ops/array.hpp"
#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "ops/in_memory.hpp"
#include "ops/row_order.hpp"
#include "warpkey/error.hpp"
#include "warpkey/group_by.hpp"

namespace warpkey {
namespace {

using namespace detail;

column_ref key_column(const input_array& keys, direction order) {
  require_numbers({"keys", keys});
  require_sortable(keys.size);
  column_ref column = ref_of(keys);
  column.is_descending = order == direction::descending;
  return column;
}

bool holds_words(const input_array& values) { return ref_of(values).kind != value_kind::bytes && values.width <= 8; }

/// The route for keys or values that a back end cannot sort as they are.
void sort_by_gathering(backend& device, const column_ref& keys, i64 rows,
                       std::initializer_list<std::pair<input_array, output_array>> moves) {
  const buffer order = device.allocate<u32>(rows);
  write_row_order(device, {&keys, 1}, rows, rows, {order.data(), 4});
  // Nothing is written before all is allocated, so that running out of memory leaves the input whole.
  std::vector<buffer> sorted;
  for (const auto& [input, output] : moves) {
    gather_into(device, ref_of(input), row_list::of_words(order, rows, 4),
                sorted.emplace_back(device.allocate(rows * input.width)).data());
  }
  const buffer* next = sorted.data();
  for (const auto& [input, output] : moves) device.copy(output.data, (next++)->data(), rows * input.width);
}

bool has_few_values(backend& device, const column_ref& keys, i64 rows) {
  constexpr i64 fewest_rows = 1 << 22;
  const i64 fewest_repeats = device.location == device::cpu() ? 128 : 32;
  if (keys.width <= 2) return rows > i64{8} << (8 * keys.width);
  if (rows < fewest_rows || keys.width > 8 || device.overrides.first_strategy != strategy::automatic) return false;
  const sample_rows picks = sample_rows::of(rows, sample_rows::most / 4);
  return estimate_groups(device.sample({&keys, 1}, picks).frequencies, picks).most <= rows / fewest_repeats;
}

/// Counts each key, sorts the distinct ones, and writes them out again.
void sort_by_counting(context& ctx, const input_array& keys, const output_array& sorted_keys, direction order) {
  backend& device = ctx.backend();
  const table counted = in_memory::group_by(ctx, {{"key", view_of(keys)}}, {"key"}, {{"rows", {}, agg::count}});
  const i64 count = counted.rows();
  const output_array distinct_keys(counted["key"].buffers().data.data(), count, keys.width, keys.kind);
  const buffer starts = device.allocate<i64>(count + 1);
  sort_pairs(ctx, distinct_keys, counted["rows"].values<i64>(), distinct_keys, std::span(starts.data<i64>(), count),
             order);
  device.scan({.values = starts.data<i64>(), .count = count});
  device.run(repeat_keys{ref_of(distinct_keys), starts.data<i64>(), count, sorted_keys.data},
             32 * divide_up(keys.size, repeat_keys::stretch_rows));
}

}  // namespace

void sort(context& ctx, output_array keys, direction order) { sort(ctx, keys, keys, order); }

void sort(context& ctx, input_array keys, output_array sorted_keys, direction order) {
  const trace_range range("warpkey::sort");
  backend& device = ctx.backend();
  const column_ref column = key_column(keys, order);
  check_flows(ctx, {{{"keys", keys}, {"sorted_keys", sorted_keys}}}, keys.size, false);
  device.report = {};
  if (keys.size == 0) return;
  const bool as_words = sorts_as_words(device, column, keys.size);
  if ((as_words || keys.width <= 2) && has_few_values(device, column, keys.size))
    return sort_by_counting(ctx, keys, sorted_keys, order);
  if (!as_words) return sort_by_gathering(device, column, keys.size, {{keys, sorted_keys}});
  sort_as_words(device, column, keys.size, {.sorted_words = sorted_keys.data});
}

void sort_pairs(context& ctx, output_array keys, output_array values, direction order) {
  sort_pairs(ctx, keys, values, keys, values, order);
}

void sort_pairs(context& ctx, input_array keys, input_array values, output_array sorted_keys,
                output_array sorted_values, direction order) {
  const trace_range range("warpkey::sort_pairs");
  backend& device = ctx.backend();
  const column_ref column = key_column(keys, order);
  check_flows(ctx,
              {{{"keys", keys}, {"sorted_keys", sorted_keys}}, {{"values", values}, {"sorted_values", sorted_values}}},
              keys.size, false);
  device.report = {};
  if (keys.size == 0) return;
  if (!holds_words(values) || !holds_words(sorted_values) || !sorts_as_words(device, column, keys.size)) {
    return sort_by_gathering(device, column, keys.size, {{keys, sorted_keys}, {values, sorted_values}});
  }
  sort_as_words(device, column, keys.size,
                {.sorted_words = sorted_keys.data, .values = ref_of(values), .sorted_values = sorted_values.data});
}

void argsort(context& ctx, input_array keys, output_array indices, direction order) {
  const trace_range range("warpkey::argsort");
  const column_ref column = key_column(keys, order);
  require_on_device(ctx, {"keys", keys});
  const index_output output = checked_indices(ctx, "indices", indices, keys.size, false);
  require_no_overlap({"keys", keys}, {"indices", indices}, true);
  ctx.backend().report = {};
  write_row_order(ctx.backend(), {&column, 1}, keys.size, keys.size, output);
}

void top_k(context& ctx, input_array keys, output_array top_keys, output_array indices, direction order) {
  const trace_range range("warpkey::top_k");
  backend& device = ctx.backend();
  const column_ref column = key_column(keys, order);
  const i64 count = top_keys.size;
  require_on_device(ctx, {"keys", keys});
  require_on_device(ctx, {"top_keys", top_keys});
  require_same_type({"keys", keys}, {"top_keys", top_keys});
  if (count > keys.size) {
    throw invalid_argument("'top_keys' asks for " + std::to_string(count) + " keys, but there are only " +
                           std::to_string(keys.size));
  }
  const buffer own_indices = device.allocate<u32>(indices.size == 0 ? count : 0);
  const index_output output =
      indices.size == 0 ? index_output{own_indices.data(), 4} : checked_indices(ctx, "indices", indices, count, false);
  require_no_overlap({"keys", keys}, {"top_keys", top_keys}, false);
  require_no_overlap({"keys", keys}, {"indices", indices}, false);
  require_no_overlap({"top_keys", top_keys}, {"indices", indices}, false);
  device.report = {};
  write_row_order(device, {&column, 1}, keys.size, count, output);
  gather_into(device, column, {column_ref::array(output.data, output.width), count}, top_keys.data);
}

}  // namespace warpkey
