#include "warpkey/unique.hpp"

#include "core/trace.hpp"
#include "joins/build_side.hpp"
#include "keys/sample.hpp"
#include "ops/build.hpp"
#include "ops/grouping.hpp"
#include "ops/holistic.hpp"
#include "ops/in_memory.hpp"
#include "ops/row_order.hpp"
#include "ops/validate.hpp"
#include "warpkey/algorithms.hpp"
#include "warpkey/error.hpp"
#include "warpkey/sort_table.hpp"

namespace warpkey {
namespace detail {
namespace {

/// Grouping first pays where it leaves much less to sort.
bool is_worth_sorting(backend& device, const column_ref& values, i64 rows) {
  constexpr i64 short_rows = 1 << 15;
  const strategy forced = device.overrides.first_strategy;
  if (forced != strategy::automatic) return forced == strategy::partitioned;
  if (rows <= short_rows) return true;
  const sample_rows picks = sample_rows::of(rows, smaller(rows / 16, sample_rows::most));
  const group_estimate estimate = estimate_groups(device.sample({&values, 1}, picks).frequencies, picks);
  return 4 * estimate.groups > rows && !estimate.is_skewed;
}

unique_values by_sorting(context& ctx, const column_view& values, const unique_options& options) {
  backend& device = ctx.backend();
  const column_ref source = ref_of(values);
  const i64 rows = values.size;
  buffer words = device.allocate(rows * source.width);
  const buffer order = device.allocate<u32>(options.index || options.inverse ? rows : 0);
  device.sort({.rows = rows,
               .words = source.data,
               .word_bytes = source.width,
               .order = key_order::of(source.kind, source.width, false),
               .sorted_words = words.data(),
               .sorted_ties = {order.data(), 4}});
  if (order.data() == nullptr && !options.counts) {
    const output_array sorted(words.data(), rows, source.width, number_kind::unsigned_integer);
    const i64 count = unique_consecutive(ctx, sorted, sorted);
    return {make_column(device, values.type, count, trimmed(device, std::move(words), count * source.width))};
  }

  const word_array sorted{words.data(), source.width};
  const counted_bitmap starts(device, make_bitmap(device, starts_run{sorted}, rows), rows);
  const i64 count = starts.total();
  unique_values result{blank_column(device, values.type, count)};
  if (options.index) result.index = blank_column(device, index_type(device, rows), count);
  if (options.inverse) result.inverse = blank_column(device, index_type(device, rows), rows);
  const buffer positions = device.allocate<u32>(options.counts ? count : 0);
  // Beyond its cache, a GPU sorts rows back to their places in half the time that it takes to scatter them.
  const bool is_far = 2 * rows > device.cache_bytes() || device.overrides.first_strategy == strategy::partitioned;
  const bool sorts_back = options.inverse && is_far && device.location.kind == device_kind::cuda;
  const buffer runs = device.allocate<u32>(sorts_back ? rows : 0);
  device.run(list_runs{sorted, order.data<u32>(), starts.marks(), result.values.buffers().data.data(),
                       output_to(result.index), positions.data<u32>(),
                       sorts_back ? index_output{runs.data(), 4} : output_to(result.inverse), !sorts_back},
             rows);
  words = {};
  if (sorts_back) {
    // No two rows tie, so the ties only ride along.
    device.sort({.rows = rows,
                 .words = order.data(),
                 .word_bytes = 4,
                 .ties = column_ref::array(runs.data(), 4),
                 .sorted_ties = output_to(result.inverse)});
  }
  if (options.counts) {
    const column& counts = result.counts.emplace(blank_column(device, type_id::int64, count));
    device.run(measure_runs{positions.data<u32>(), count, rows, counts.buffers().data.data<i64>()}, count);
  }
  return result;
}

/// `keys` stand for the `items`, which are the same unless they had to be encoded.
unique_values by_grouping(context& ctx, const column_view& keys, const column_view& items,
                          const unique_options& options) {
  backend& device = ctx.backend();
  const table_view key_view{{"values", keys}};
  const key_columns comparable(device, key_view);
  const bool is_encoded = &keys != &items;
  const bool needs_rows = options.index || is_encoded || comparable.has_floats() || !comparable.is_decodable();
  state_program program;
  const int counts = options.counts ? program.add_row_count() : -1;
  const int rows = needs_rows ? program.add(state_op::minimum, column_ref::row_numbers()) : -1;
  grouping found(device, comparable, program, needs_rows ? group_identity::none : group_identity::key);
  const plan_report report = device.report;

  std::vector<named_column> columns =
      (needs_rows ? gather(device, key_view, row_list::of_words(found.words()[rows], found.count()))
                  : found.take_keys())
          .release();
  for (const auto& [name, word] : {std::pair("rows", rows), std::pair("counts", counts)}) {
    if (word < 0) continue;
    buffer words = trimmed(device, std::move(found.words()[word]), found.count() * sizeof(u64));
    columns.push_back({name, make_column(device, type_id::int64, found.count(), std::move(words))});
  }
  table groups(std::move(columns));
  if (options.sorted) groups = in_memory::sort(ctx, groups, {{"values"}});

  std::optional<column> inverse;
  if (options.inverse) inverse = ids_in(ctx, groups.view().select({"values"}), key_view);
  columns = std::move(groups).release();
  unique_values result{is_encoded ? gather(device, items, row_list::of(columns[1].values))
                                  : std::move(columns[0].values)};
  result.inverse = std::move(inverse);
  if (options.index) {
    const data_type type = index_type(device, keys.size);
    const field_array words{columns[1].values.buffers().data.data()};
    result.index =
        make_column(device, type, found.count(), resize_words(device, words, found.count(), byte_width(type)));
  }
  if (options.counts) result.counts = std::move(columns.back().values);
  device.report = report;
  return result;
}

unique_values of_rows(context& ctx, const column_view& values, const unique_options& options, bool parts_nans) {
  backend& device = ctx.backend();
  const column_ref elements = ref_of(values);
  const i64 length = options.row_length;
  const i64 rows = values.size / length;
  if (length > (INT32_MAX - 8) / elements.width) throw limit_error("a row may have up to 2^31 - 9 bytes");
  const auto item_bytes = static_cast<i32>(length * elements.width);
  const i32 key_bytes = item_bytes + (parts_nans ? 8 : 0);
  const buffer codes = device.allocate_zeroed<u64>(divide_up(rows * key_bytes, 8));
  device.run(encode_rows{elements, length, key_bytes, codes.data<u8>()}, values.size);
  unique_values result = by_grouping(ctx, {data_type::fixed_binary(key_bytes), rows, codes.data()},
                                     {data_type::fixed_binary(item_bytes), rows, elements.data}, options);
  const i64 count = result.values.size();
  result.values = {values.type, count * length, device.location, std::move(result.values).release()};
  return result;
}

}  // namespace
}  // namespace detail

using namespace detail;

unique_values unique(context& ctx, const column_view& values, const unique_options& options) {
  const trace_range range("warpkey::unique");
  backend& device = ctx.backend();
  validate(device, "values", values);
  if (options.row_length < 1 || values.size % options.row_length != 0) {
    throw invalid_argument("'row_length' is " + std::to_string(options.row_length) + ", which does not divide " +
                           std::to_string(values.size) + " values into rows");
  }
  if ((options.row_length != 1 || !options.equal_nan) && !is_word_array(values)) {
    throw type_error("'row_length' and 'equal_nan' need plain numbers of up to 64 bits without nulls");
  }
  const column_ref source = ref_of(values);
  const bool parts_nans = !options.equal_nan && source.kind == value_kind::floating;
  if (options.row_length != 1 || parts_nans) return of_rows(ctx, values, options, parts_nans);
  const bool may_sort = options.sorted && is_word_array(values) && values.size != 0 && values.size <= INT32_MAX;
  if (may_sort && source.width >= 4 && is_worth_sorting(device, source, values.size) &&
      sorts_as_words(device, source, values.size)) {
    return by_sorting(ctx, values, options);
  }
  return by_grouping(ctx, values, values, options);
}

column isin(context& ctx, const column_view& values, const column_view& candidates, bool invert) {
  const trace_range range("warpkey::isin");
  backend& device = ctx.backend();
  const table_view left{{"values", values}};
  const table_view right{{"candidates", candidates}};
  validate(device, left);
  validate(device, right);
  joins::require_comparable(left, right);
  const joins::build_side side(ctx, right, false, false);
  const joins::found_leaders found = side.find(ctx, left, false);
  device.report = side.plan();
  buffer flags = bits_to_bytes(device, found.matched.marks().words, values.size, invert);
  return make_column(device, type_id::boolean_byte, values.size, std::move(flags));
}

}  // namespace warpkey
