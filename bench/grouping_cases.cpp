#include "grouping_cases.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "grouping.hpp"
#include "ids.hpp"
#include "keys.hpp"
#include "reference.hpp"
#include "warpkey/group_by.hpp"
#include "workload.hpp"

namespace warpkey::bench {
namespace {

/// As a number of keys: as many as there are rows, of which a uniform draw hits 63%.
constexpr double n = 0;

struct shape_spec {
  std::string name;
  distribution shape = distribution::uniform;
  double null_share = 0;
};

bench_case grouping_case(const grouping_spec& call, const key_spec& keys, double rows, double key_count,
                         const shape_spec& shape) {
  const id_spec drawn{.rows = static_cast<std::int64_t>(rows),
                      .keys = static_cast<std::int64_t>(key_count == n ? rows : key_count),
                      .shape = shape.shape,
                      .null_share = shape.null_share};
  return {.name = call.name + "/" + keys.name + (shape.name.empty() ? "" : "/" + shape.name) + "/n" +
                  short_number(rows) + "/k" + (key_count == n ? "N" : short_number(key_count)),
          .prepare = [=](workshop& shop) { return make_grouping(shop, call, keys, drawn); }};
}

std::vector<aggregate_spec> four_aggregates_of_three_columns() {
  std::vector<aggregate_spec> aggregates;
  for (const int variant : {0, 1, 2}) {
    for (const agg function : {agg::sum, agg::min, agg::max, agg::mean}) {
      aggregates.push_back({.function = function, .input = {.variant = variant}});
    }
  }
  return aggregates;
}

class case_list {
 public:
  case_list() {
    add_distinct_targets();
    add_group_by_targets();
    add_sweep_of_both_operators();
    add_sweep_of_group_by();
  }

  std::vector<bench_case> release() && { return std::move(cases); }

 private:
  grouping_spec keep_any{"distinct/any"};
  grouping_spec keep_first{"distinct/first", {}, true};
  grouping_spec sum{"groupby/sum", {{agg::sum}}};
  grouping_spec multi{"groupby/multi", four_aggregates_of_three_columns()};

  key_spec int32{"int32", {encoding::int32}};
  key_spec int64{"int64", {encoding::int64}};
  key_spec strings{"string", {encoding::string_8_to_24}};

  std::vector<bench_case> cases;

  void versus_libcudf(const grouping_spec& call, const key_spec& keys, double rows, double key_count, double libcudf_ms,
                      double target_ms) {
    cases.push_back(grouping_case(call, keys, rows, key_count, {}));
    cases.back().recorded_peer = {"libcudf", libcudf_ms};
    cases.back().target_ms = target_ms;
  }

  /// Inputs that nothing was tuned to. They show cliffs, and have no peer.
  void sweep(const grouping_spec& call, const key_spec& keys, double rows, const std::vector<double>& key_counts,
             const shape_spec& shape = {}) {
    for (const double key_count : key_counts) {
      cases.push_back(grouping_case(call, keys, rows, key_count, shape));
      cases.back().name.insert(0, "sweep/");
    }
  }

  void add_distinct_targets() {
    versus_libcudf(keep_any, int64, 1e8, 100, 1.91, 0.35);
    versus_libcudf(keep_any, int64, 1e8, 1e6, 5.82, 1.3);
    versus_libcudf(keep_any, int64, 1e8, n, 12.2, 2.8);
    versus_libcudf(keep_any, int32, 1e8, n, 11.8, 2.2);
    versus_libcudf(keep_any, {"int32_int64", {encoding::int32, encoding::int64}}, 1e8, 1e7, 11.9, 5.0);
    versus_libcudf(keep_any, strings, 1e7, 1e3, 0.74, 0.25);
    versus_libcudf(keep_any, strings, 1e7, 1e6, 1.44, 0.70);
    versus_libcudf(keep_any, int32, 1e7, n, 0.96, 0.30);
    versus_libcudf(keep_any, int32, 1e6, n, 0.111, 0.055);
    versus_libcudf(keep_any, int32, 1e4, n, 0.064, 0.030);
    versus_libcudf(keep_first, int64, 1e8, 100, 5.92, 0.6);
    versus_libcudf(keep_first, int64, 1e8, 1e6, 7.99, 2.5);
    versus_libcudf(keep_first, int64, 1e8, n, 14.3, 6.0);
    versus_libcudf(keep_first, int64, 1e4, n, 0.128, 0.040);
  }

  void add_group_by_targets() {
    versus_libcudf(sum, int32, 1e8, 4, 8.45, 0.8);
    versus_libcudf(sum, int64, 1e8, 100, 9.09, 0.8);
    versus_libcudf(sum, int64, 1e8, 1e4, 5.56, 1.6);
    versus_libcudf(sum, int64, 1e8, 1e6, 11.2, 2.6);
    versus_libcudf(sum, int64, 1e8, 1e7, 16.7, 4.6);
    versus_libcudf(sum, int64, 1e8, n, 24.9, 5.2);
    versus_libcudf(sum, {"dense32", {encoding::dense_int32}}, 1e8, 1e6, 10.3, 1.7);
    versus_libcudf(multi, int32, 1e8, 100, 19.4, 3.5);
    versus_libcudf(multi, int32, 1e8, 1e6, 47.0, 12);
    versus_libcudf(sum, strings, 1e7, 100, 1.73, 0.30);
    versus_libcudf(sum, strings, 1e7, 1e5, 1.73, 0.55);
    versus_libcudf(sum, int64, 1e6, 1e5, 0.254, 0.08);
    versus_libcudf(sum, int64, 1e4, 1e3, 0.144, 0.040);
  }

  void add_sweep_of_both_operators() {
    for (const grouping_spec& call : {keep_any, sum}) {
      for (const auto& [prefix, rows, keys] : curve_points())
        cases.emplace_back(grouping_case(call, int64, rows, keys, {})).name.insert(0, prefix);
      sweep(call, int64, 1e8, {1e6, n}, {"zipf", distribution::zipf});
      sweep(call, int64, 1e8, {1e6, n}, {"hot", distribution::one_hot_key});
      sweep(call, int64, 1e8, {1e6}, {"runs", distribution::sorted_runs});
      sweep(call, int64, 1e8, {n}, {"few_then_many", distribution::few_then_many});
      sweep(call, {"high64", {encoding::high_int64}}, 1e8, {1e6});
      sweep(call, int64, 1e8, {100, 1e6, n}, {"nulls", distribution::uniform, 0.1});
    }
  }

  void add_sweep_of_group_by() {
    sweep({"groupby/sum_nulls", {{agg::sum, {.null_share = 0.1}}}}, int64, 1e8, {1e6});
    sweep({"groupby/sum_ints", {{agg::sum, {.integer = true}}}}, int64, 1e8, {100, 1e7});
    sweep({"groupby/count", {{agg::count}}}, int64, 1e8, {100, 1e7});
    sweep({"groupby/var", {{agg::var}}}, int64, 1e8, {100, 1e7});
    sweep({"groupby/sum_reproducible", {{agg::sum}}, false, float_results::reproducible}, int64, 1e8,
          {100, 1e4, 1e6, n});
    sweep({"groupby/var_reproducible", {{agg::var}}, false, float_results::reproducible}, int64, 1e8, {100, 1e7});
    sweep({"groupby/argmin", {{agg::argmin}}}, int64, 1e8, {100, 1e7});
    sweep({"groupby/sum_first_seen", {{agg::sum}}, true}, int64, 1e8, {1e6});
    sweep(sum, {"float64", {encoding::float64}}, 1e8, {1e6});
    sweep(sum, {"int32_int32", {encoding::int32, encoding::int32}, 100}, 1e8, {1e4});
    sweep(sum, {"dense32_dense32", {encoding::dense_int32, encoding::dense_int32}, 100}, 1e8, {1e4});
    sweep(sum, {"string5", {encoding::string_5}}, 1e7, {100});
    sweep(sum, {"string12", {encoding::string_12}}, 1e7, {1e6});
    sweep(sum, strings, 1e7, {n});
  }
};

}  // namespace

std::vector<bench_case> grouping_cases() { return case_list().release(); }

}  // namespace warpkey::bench
