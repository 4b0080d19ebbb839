// The values, types and order of aggregates.

#include <cstdint>
#include <string>
#include <vector>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

/// Checks one aggregate over a single group against a value worked out without the reference.
void expect_total(context& ctx, agg function, const host_column& values, const host_column& expected) {
  const test_table input(ctx, {make_column("k", type_id::int32, numbers(values.cells.size(), 0)), values});
  const table result = group_by(ctx, input.view(), {"k"}, {{expected.name, values.name, function}});
  expect_table(ctx, result.view().select({expected.name}), {expected});
}

/// Keys in groups from one row to dozens, so that some have no value, one value, or tied values.
host_column uneven_keys(std::int64_t rows) {
  random_source random(5);
  numbers ids(rows);
  for (std::int64_t& id : ids) {
    id = random.below(1 + random.below(rows / 4));
  }
  return make_column("k", type_id::int32, with_nulls(ids, 20), spread::dense);
}

WARPKEY_SUITE_PER_BACKEND(GroupBy);

TEST_P(GroupBy, ReturnsKeysThenAggregatesInFirstSeenOrder) {
  const test_table input =
      upload({integers("v", type_id::int16, {1, 2, {}, 4, {}}), {"k", type_id::string, {"b", {}, "a", "b", {}}}});
  const table result =
      group_by(ctx(), input.view(), {"k"},
               {{"total", "v", agg::sum}, row_count(), {"values", "v", agg::count}, {"last", "v", agg::last}},
               group_order::first_seen);
  expect_table(ctx(), result,
               {{"k", type_id::string, {"b", {}, "a"}},
                integers("total", type_id::int64, {5, 2, {}}),
                integers("rows", type_id::int64, {2, 2, 1}),
                integers("values", type_id::int64, {2, 1, 0}),
                integers("last", type_id::int16, {4, {}, {}})});
}

TEST_P(GroupBy, AggregatesEveryTypeWithAndWithoutNulls) {
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    const test_table input = upload({uneven_keys(200), make_column("v", type, random_ids(200, 30), spread::moderate),
                                     make_column("n", type, with_nulls(random_ids(200, 30), 3), spread::moderate)},
                                    9);
    expect_group_by(ctx(), input, {"k"}, every_aggregate(input.host(), {"v", "n"}));
  }
}

TEST_P(GroupBy, OrdersEveryTypeOverItsWholeRange) {
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    const test_table input = upload({uneven_keys(300), make_column("v", type, with_nulls(random_ids(300, 24)))});
    expect_group_by(ctx(), input, {"k"},
                    {aggregate_of(agg::min, "v"), aggregate_of(agg::max, "v"), aggregate_of(agg::argmin, "v"),
                     aggregate_of(agg::argmax, "v")},
                    group_order::first_seen);
  }
}

TEST_P(GroupBy, AggregatesDictionariesByValue) {
  const numbers ids = with_nulls(random_ids(300, 40), 3);
  const test_table input = upload({uneven_keys(300), as_dictionary(make_column("s", type_id::string, ids)),
                                   as_dictionary(make_column("f", type_id::float32, ids), type_id::uint8)},
                                  4);
  std::vector<aggregation> aggregations = every_aggregate(input.host(), {"s"});
  aggregations.push_back(aggregate_of(agg::max, "f"));
  aggregations.push_back(aggregate_of(agg::argmin, "f"));
  expect_group_by(ctx(), input, {"k"}, aggregations);
}

TEST_P(GroupBy, ComputesEachAggregateAlone) {
  const numbers ids = with_nulls(random_ids(200, 30), 3);
  const test_table input = upload({uneven_keys(200), make_column("f", type_id::float64, ids, spread::moderate),
                                   make_column("b", type_id::boolean, ids)});
  for (const aggregation& wanted : every_aggregate(input.host(), {"f", "b"})) {
    expect_group_by(ctx(), input, {"k"}, {wanted});
  }
}

TEST_P(GroupBy, AggregatesItsOwnKeyAndRepeatsAnAggregate) {
  const test_table input = upload({uneven_keys(100)});
  expect_group_by(ctx(), input, {"k"}, {{"a", "k", agg::sum}, {"b", "k", agg::sum}, {"c", "k", agg::count}});
}

TEST_P(GroupBy, OfNoRowsOrNoValuesHasTheUsualTypes) {
  for (const std::int64_t rows : {0, 40}) {
    const numbers nulls(rows, null_number);
    const test_table input =
        upload({make_column("k", type_id::string, random_ids(rows, 3)), make_column("b", type_id::boolean, nulls),
                make_column("f", type_id::float32, nulls), make_column("s", type_id::string_view, nulls),
                make_column("d", data_type::decimal(type_id::decimal64, 12, 3), nulls)});
    expect_group_by(ctx(), input, {"k"}, every_aggregate(input.host(), {"b", "f", "s", "d"}));
  }
}

TEST_P(GroupBy, RowNumbersAre64BitOnRequest) {
  ctx().use_64_bit_indices(true);
  expect_total(ctx(), agg::argmax, doubles("v", {{}, 1, 5, 5}), integers("row", type_id::int64, {2}));
}

WARPKEY_SUITE_PER_STRATEGY(Aggregates);

TEST_P(Aggregates, NeedNotBeAskedFor) {
  const test_table input = upload({uneven_keys(300)});
  for (const group_order order : every_order) {
    expect_group_by(ctx(), input, {"k"}, {}, order);
  }
}

TEST_P(Aggregates, AreComputedByTheHundred) {
  host_table rows{uneven_keys(400)};
  column_names inputs;
  for (const data_type& type : every_type()) {
    if (type.id <= type_id::float64 || type.id == type_id::decimal128) {
      const numbers ids = random_ids(400, 100, rows.size());
      inputs.push_back(to_string(type));
      rows.push_back(make_column(inputs.back(), type, rows.size() % 2 == 0 ? ids : with_nulls(ids), spread::moderate));
    }
  }
  const std::vector<aggregation> aggregations = every_aggregate(rows, inputs);
  ASSERT_GT(aggregations.size(), 100);
  expect_group_by(ctx(), upload(rows), {"k"}, aggregations, group_order::first_seen);
}

TEST_P(Aggregates, PropagateNansAndInfinities) {
  const test_table input = upload({integers("k", type_id::int8, {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6}),
                                   doubles("v", {not_a_number, -not_a_number, 1, -not_a_number, infinity, 0, infinity,
                                                 -infinity, infinity, not_a_number, infinity, -infinity, -infinity})});
  expect_group_by(ctx(), input, {"k"}, every_aggregate(input.host(), {"v"}));
}

TEST_P(Aggregates, BreakTiesByTheFirstRow) {
  expect_total(ctx(), agg::argmin, doubles("v", {{}, 1, 0.0, -0.0}), integers("row", type_id::int32, {2}));
  expect_total(ctx(), agg::argmax, doubles("v", {infinity, -not_a_number, not_a_number}),
               integers("row", type_id::int32, {1}));
}

TEST_P(Aggregates, AccumulateInWideTypes) {
  expect_total(ctx(), agg::sum, integers("v", type_id::int32, {2'000'000'000, 2'000'000'000}),
               integers("sum", type_id::int64, {4'000'000'000}));
  expect_total(ctx(), agg::sum, {"v", type_id::float32, {bytes_of(0x1p24F), bytes_of(1.0F)}},
               doubles("sum", {0x1p24 + 1}));
  expect_total(ctx(), agg::mean, integers("v", type_id::int64, {INT64_MAX, INT64_MAX}), doubles("mean", {0x1p63}));
}

TEST_P(Aggregates, VarianceDoesNotCancel) {
  expect_total(ctx(), agg::var, doubles("v", {1e9 + 1, 1e9 + 2, 1e9 + 3}), doubles("var", {1}));

  // Groups lie far apart, so that no single shift of the column would save them all.
  const numbers groups = random_ids(600, 6);
  host_column values{"v", type_id::float64};
  for (const std::int64_t group : groups) {
    values.cells.emplace_back(bytes_of(static_cast<double>((group * 1'000'000'000) + (std::ssize(values.cells) % 7))));
  }
  const test_table input = upload({make_column("k", type_id::int32, groups, spread::dense), values});
  for (const std::int64_t chunk_rows : {600, 250}) {
    tune({.chunk_rows = chunk_rows});
    expect_group_by(ctx(), input, {"k"}, {aggregate_of(agg::var, "v"), aggregate_of(agg::std, "v")});
  }
}

}  // namespace
}  // namespace warpkey::test
