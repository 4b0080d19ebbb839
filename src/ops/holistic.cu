#include "ops/holistic.hpp"

#include <cmath>

#include "joins/build_side.hpp"
#include "ops/aggregates.hpp"
#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "ops/in_memory.hpp"
#include "ops/nested.hpp"
#include "warpkey/algorithms.hpp"
#include "warpkey/detail/table/steps.hpp"
#include "warpkey/distinct.hpp"
#include "warpkey/sort_table.hpp"

namespace warpkey::detail {
namespace {

using tables::run_step;

WK_PORTABLE double read_real(const column_ref& values, i64 row) { return to_real(values.word(row), values); }

struct pick_quantiles {
  column_ref values;
  /// The rows by group and value, with nulls last.
  row_picks order;
  const i64* starts;
  const i64* counts;
  double fraction;
  double* output;

  WK_PORTABLE void operator()(i64 group) const {
    output[group] = 0;
    if (counts[group] == 0) return;
    const double rank = fraction * static_cast<double>(counts[group] - 1);
    const auto below = static_cast<i64>(rank);
    const double weight = rank - static_cast<double>(below);
    const double low = read_real(values, order[starts[group] + below]);
    const double high = weight == 0 ? low : read_real(values, order[starts[group] + below + 1]);
    output[group] = standard_form(low == high ? low : (low * (1 - weight)) + (high * weight));
  }
};

struct cap_counts {
  const i64* counts;
  i64 most;
  i64* output;

  WK_PORTABLE void operator()(i64 group) const { output[group] = smaller(counts[group], most); }
};

/// Zeros where either value is null.
struct pair_up {
  column_ref x;
  column_ref y;
  double* xs;
  double* ys;
  u8* is_whole;

  WK_PORTABLE void operator()(i64 row) const {
    const bool has_both = x.is_valid(row) && y.is_valid(row);
    xs[row] = has_both ? read_real(x, row) : 0;
    ys[row] = has_both ? read_real(y, row) : 0;
    is_whole[row] = has_both;
  }
};

struct alignas(16) centre {
  double x;
  double y;
};

/// A group's mean. Rounding may not take it outside its values, so that those of a constant group deviate by just 0.
struct means_in_range {
  const double* mean;
  const double* least;
  const double* most;

  WK_PORTABLE double operator[](i64 group) const { return smaller(larger(mean[group], least[group]), most[group]); }
};

struct find_centres {
  means_in_range x;
  means_in_range y;
  centre* centres;

  WK_PORTABLE void operator()(i64 group) const { centres[group] = {x[group], y[group]}; }
};

/// Replaces the values by their squared deviations.
struct multiply_deviations {
  row_picks ids;
  const centre* centres;
  double* xs;
  double* ys;
  double* products;

  WK_PORTABLE void operator()(i64 row) const {
    const centre own = centres[ids[row]];
    const double x = xs[row] - own.x;
    const double y = ys[row] - own.y;
    xs[row] = x * x;
    ys[row] = y * y;
    products[row] = x * y;
  }
};

struct finish_comoments {
  const i64* counts;
  const double* products;
  /// Null for a covariance.
  const double* x_squares;
  const double* y_squares;
  double* output;

  WK_PORTABLE void operator()(i64 group) const {
    const double divisor =
        x_squares == nullptr ? static_cast<double>(counts[group] - 1) : sqrt(x_squares[group]) * sqrt(y_squares[group]);
    const double result = products[group] / divisor;
    output[group] = standard_form(x_squares == nullptr ? result : smaller(larger(result, -1.0), 1.0));
  }
};

struct take_finite_sizes {
  column_ref values;
  double* output;

  WK_PORTABLE void operator()(i64 row) const {
    const double value = values.is_valid(row) ? read_real(values, row) : 0;
    output[row] = std::isfinite(value) ? std::fabs(value) : 0;
  }
};

/// The power of two that brings a group's values to `digit_spans::always_exact_bits` before the point.
WK_PORTABLE int scale_for(double greatest_size) {
  int exponent = 0;
  std::frexp(greatest_size, &exponent);
  return digit_spans::always_exact_bits - exponent;
}

struct keep_leading_digits {
  column_ref values;
  row_picks ids;
  const double* greatest_sizes;
  double* output;

  WK_PORTABLE void operator()(i64 row) const {
    output[row] = std::trunc(std::ldexp(read_real(values, row), scale_for(greatest_sizes[ids[row]])));
  }
};

struct scale_back {
  const double* greatest_sizes;
  int power;
  double* results;

  WK_PORTABLE void operator()(i64 group) const {
    results[group] = standard_form(std::ldexp(results[group], -power * scale_for(greatest_sizes[group])));
  }
};

/// Every id occurs, so the sorted groups are indexed by it.
table group_by_id(context& ctx, const table_view& input, const std::vector<aggregation>& aggregations,
                  float_results floats = float_results::fastest) {
  return in_memory::group_by(ctx, input, {"id"}, aggregations, group_order::sorted, floats);
}

template <class T>
T* data_of(const table& groups, std::string_view name) {
  return groups[name].buffers().data.data<T>();
}

buffer valid_if_counted(backend& device, const table& groups, u64 least) {
  return make_bitmap(device, test_codes::at_least({data_of<u64>(groups, "count")}, least), groups.rows());
}

column reals_if_counted(backend& device, buffer values, const table& groups, u64 least) {
  return make_column(device, type_id::float64, groups.rows(), std::move(values),
                     valid_if_counted(device, groups, least));
}

/// The rows by group and then by value, with nulls last.
struct sorted_groups {
  sorted_groups(context& ctx, const column_view& ids, const column_view& values, direction way)
      : order(argsort(ctx, {{"id", ids}, {"value", values}}, {{"id"}, {"value", way}})),
        groups(group_by_id(ctx, {{"id", ids}, {"value", values}},
                           {{"rows", {}, agg::count}, {"count", "value", agg::count}})),
        starts(ctx.backend().allocate<i64>(groups.rows())) {
    exclusive_scan(ctx, groups["rows"].values<i64>(), std::span(starts.data<i64>(), groups.rows()));
  }

  column order;
  table groups;
  buffer starts;
};

/// The values of each group's first `most` rows in that order.
column lists_of(context& ctx, const sorted_groups& sorted, const column_view& values, i64 most) {
  backend& device = ctx.backend();
  const i64 count = sorted.groups.rows();
  buffer lengths = device.allocate<i64>(count + 1);
  run_step(ctx, count, cap_counts{data_of<i64>(sorted.groups, "count"), most, lengths.data<i64>()});
  list_layout layout(device, std::move(lengths), row_list::all(count),
                     column_ref::array(sorted.starts.data(), sizeof(i64)));
  child_column elements("item", gather(device, values, row_list::of(gather(device, sorted.order, layout.elements()))));
  return std::move(layout).finish(device, type_id::list, std::move(elements),
                                  valid_if_counted(device, sorted.groups, 1));
}

column collect(context& ctx, const column_view& ids, const std::string& name, const column_view& values) {
  backend& device = ctx.backend();
  const buffer validity = values.dictionary ? gather_validity(device, comparable_values(device, name, values).source(),
                                                              row_list::all(values.size))
                                            : gather_validity(device, ref_of(values), row_list::all(values.size));
  // Equal values with the same nulls, which a stable sort leaves in input order.
  const buffer zeros = device.allocate_zeroed<u64>(divide_up(values.size, 64));
  return lists_of(ctx,
                  {ctx, ids, {type_id::boolean, values.size, zeros.data(), validity.data<u8>()}, direction::ascending},
                  values, INT64_MAX);
}

column count_distinct(context& ctx, const column_view& ids, const column_view& values) {
  const table pairs = in_memory::distinct(ctx, {{"id", ids}, {"value", values}}, {}, keep::any);
  return std::move(group_by_id(ctx, pairs, {{"count", "value", agg::count}}).release().back().values);
}

column quantiles(context& ctx, const table_view& input, const column_view& ids, const std::string& name,
                 double fraction) {
  backend& device = ctx.backend();
  aggregate_batch reader(device, input);
  const column_ref values = reader.reals_of(name);
  const auto [order, groups, starts] = sorted_groups(ctx, ids, input[name], direction::ascending);
  buffer output = device.allocate<double>(groups.rows());
  run_step(
      ctx, groups.rows(),
      pick_quantiles{
          values, {ref_of(order)}, starts.data<i64>(), data_of<i64>(groups, "count"), fraction, output.data<double>()});
  return reals_if_counted(device, std::move(output), groups, 1);
}

/// Scales each group by its greatest value and drops the digits far below it, so that one narrow span holds them all.
column on_leading_digits(context& ctx, const table_view& input, const column_view& ids, const std::string& name,
                         agg function) {
  backend& device = ctx.backend();
  const i64 rows = input.rows();
  aggregate_batch reader(device, input);
  const column_ref values = reader.reals_of(name);
  const buffer reals = device.allocate<double>(rows);
  const buffer validity = gather_validity(device, values, row_list::all(rows));
  const table_view scaled{{"id", ids}, {"x", {type_id::float64, rows, reals.data(), validity.data<u8>()}}};

  run_step(ctx, rows, take_finite_sizes{values, reals.data<double>()});
  const table sizes = group_by_id(ctx, scaled, {{"x", "x", agg::max}});
  run_step(ctx, rows, keep_leading_digits{values, {ref_of(ids)}, data_of<double>(sizes, "x"), reals.data<double>()});
  table results = group_by_id(ctx, scaled, {{"x", "x", function}}, float_results::reproducible);
  run_step(ctx, results.rows(),
           scale_back{data_of<double>(sizes, "x"), function == agg::var ? 2 : 1, data_of<double>(results, "x")});
  return std::move(std::move(results).release().back().values);
}

/// Two passes, so that nothing cancels.
column comoments(context& ctx, const table_view& input, const column_view& ids, const aggregation& request,
                 float_results floats) {
  backend& device = ctx.backend();
  const i64 rows = input.rows();
  aggregate_batch reader(device, input);
  const column_ref x = reader.reals_of(request.input.value_or(""));
  const column_ref y = reader.reals_of(request.second_input.value_or(""));
  const buffer xs = device.allocate<double>(rows);
  const buffer ys = device.allocate<double>(rows);
  // It holds the flags of whole pairs first.
  const buffer products = device.allocate<double>(rows);
  run_step(ctx, rows, pair_up{x, y, xs.data<double>(), ys.data<double>(), products.data<u8>()});
  const bool has_nulls = x.validity != nullptr || y.validity != nullptr;
  const buffer validity = has_nulls ? bitmap_of(device, column_ref::array(products.data(), 1), rows) : buffer();
  const auto view = [&](const buffer& reals) {
    return column_view(type_id::float64, rows, reals.data(), validity.data<u8>());
  };
  const table_view pairs{{"id", ids}, {"x", view(xs)}, {"y", view(ys)}, {"xy", view(products)}};

  std::vector<aggregation> ranges;
  for (const std::string name : {"x", "y"}) {
    for (const agg function : {agg::mean, agg::min, agg::max})
      ranges.push_back({name + std::string(to_string(function)), name, function});
  }
  const table firsts = group_by_id(ctx, pairs, ranges, floats);
  const auto means_of = [&](const std::string& name) {
    return means_in_range{data_of<double>(firsts, name + "mean"), data_of<double>(firsts, name + "min"),
                          data_of<double>(firsts, name + "max")};
  };
  const buffer centres = device.allocate<centre>(firsts.rows());
  run_step(ctx, firsts.rows(), find_centres{means_of("x"), means_of("y"), centres.data<centre>()});
  run_step(ctx, rows,
           multiply_deviations{
               {ref_of(ids)}, centres.data<centre>(), xs.data<double>(), ys.data<double>(), products.data<double>()});

  const bool is_correlation = request.function == agg::corr;
  std::vector<aggregation> sums{{"count", "xy", agg::count}, {"xy", "xy", agg::sum}};
  if (is_correlation) sums.insert(sums.end(), {{"x", "x", agg::sum}, {"y", "y", agg::sum}});
  const table groups = group_by_id(ctx, pairs, sums, floats);
  buffer output = device.allocate<double>(groups.rows());
  run_step(ctx, groups.rows(),
           finish_comoments{data_of<i64>(groups, "count"), data_of<double>(groups, "xy"),
                            is_correlation ? data_of<double>(groups, "x") : nullptr,
                            is_correlation ? data_of<double>(groups, "y") : nullptr, output.data<double>()});
  return reals_if_counted(device, std::move(output), groups, is_correlation ? 1 : 2);
}

}  // namespace

column ids_in(context& ctx, const table_view& groups, const table_view& keys) {
  const joins::build_side side(ctx, groups, true, true);
  return make_column(ctx.backend(), index_type(ctx.backend(), groups.rows()), keys.rows(), side.leaders_of(ctx, keys));
}

column aggregate_by_id(context& ctx, const table_view& input, const column_view& ids, const aggregation& request,
                       float_results floats) {
  const std::string name = request.input.value_or("");
  if (request.function == agg::nunique) return count_distinct(ctx, ids, input[name]);
  if (request.function == agg::cov || request.function == agg::corr) return comoments(ctx, input, ids, request, floats);
  if (!is_holistic(request.function)) return on_leading_digits(ctx, input, ids, name, request.function);
  if (request.function == agg::collect) return collect(ctx, ids, name, input[name]);
  if (request.k) return lists_of(ctx, {ctx, ids, input[name], direction::descending}, input[name], *request.k);
  return quantiles(ctx, input, ids, name, request.fraction.value_or(0.5));
}

}  // namespace warpkey::detail
