// Reproducible float aggregates: the same bits whatever the order, strategy or back end, and close to the truth.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "support/failed_allocations.hpp"
#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

using std::int64_t;
constexpr double huge = std::numeric_limits<double>::max();
constexpr double tiny = std::numeric_limits<double>::denorm_min();

WARPKEY_SUITE_PER_STRATEGY(Reproducible);

std::vector<aggregation> each_on_x(std::initializer_list<agg> functions) {
  std::vector<aggregation> all;
  for (const agg function : functions) {
    all.push_back({std::string(to_string(function)), "x", function});
    if (function == agg::cov || function == agg::corr) all.back().second_input = "y";
  }
  return all;
}

host_table results_of(context& ctx, host_table rows, const std::vector<aggregation>& wanted) {
  const test_table input(ctx, std::move(rows), 3);
  return download(ctx, group_by(ctx, input.view(), {"k"}, wanted, group_order::sorted, float_results::reproducible));
}

/// Either sign, and exponents within `range` of 0. Some are null, or for an odd `range` zero.
host_column random_reals(const std::string& name, int64_t rows, int range, std::uint64_t seed) {
  random_source random(seed);
  host_column values{name, type_id::float64};
  for (int64_t row = 0; row < rows; ++row) {
    const auto digits = static_cast<double>(random.below(int64_t{1} << 52) + (int64_t{1} << 52));
    const double size = std::ldexp(digits, static_cast<int>(random.below((2 * range) + 1)) - range - 53);
    const cell gap = range % 2 == 0 ? cell() : bytes_of(0.0);
    values.cells.push_back(random.one_in(9) ? gap : bytes_of(random.one_in(3) ? -size : size));
  }
  return values;
}

TEST_P(Reproducible, HasTheBitsOfOneCpuThreadInAnotherOrder) {
  using enum agg;
  const auto wanted = each_on_x({sum, mean, var, std, product, min, max, median, cov, corr});
  constexpr int64_t rows = 6000;
  numbers reversed = sequence(rows);
  std::ranges::reverse(reversed);
  std::vector<host_column> inputs;
  // One, two and three windows, and too many.
  for (const int range : {0, 20, 21, 60, 61, 120, 900}) inputs.push_back(random_reals("x", rows, range, range));
  for (const data_type& type : every_type()) {
    if (family_of(type) == family::floating || type.id == type_id::uint32 || type.id == type_id::decimal128)
      inputs.push_back(make_column("x", type, with_nulls(random_ids(rows, 3000)),
                                   is_decimal(type) ? spread::moderate : spread::scattered));
  }
  context plain = context::cpu(1);
  for (const host_column& values : inputs) {
    for (const int64_t groups : {3, 2500}) {
      const host_table input{make_column("k", type_id::int32, random_ids(rows, groups, 5), spread::dense), values,
                             random_reals("y", rows, 4, 1)};
      tune({.chunk_rows = groups == 3 ? 2500 : rows});
      const host_table actual = results_of(ctx(), rows_of(input, reversed), wanted);
      for (const host_column& expected : results_of(plain, input, wanted)) {
        EXPECT_TRUE(column_named(actual, expected.name).cells == expected.cells)
            << expected.name << " of input " << &values - inputs.data() << " in " << groups << " groups";
      }
    }
  }
}

TEST_P(Reproducible, IsAccurateForEachGroupWhateverTheOthersHold) {
  constexpr int64_t rows = 3000;
  for (const int range : {2, 3, 24, 25, 100, 250}) {
    SCOPED_TRACE(range);
    const numbers ids = random_ids(rows, 300);
    const host_column values = random_reals("x", rows, range, 7);
    const host_table result = results_of(ctx(), {make_column("k", type_id::int64, ids, spread::dense), values},
                                         each_on_x({agg::sum, agg::mean, agg::std, agg::product}));
    std::map<int64_t, std::vector<long double>> groups;
    for (int64_t row = 0; row < rows; ++row) {
      std::vector<long double>& own = groups[ids[row]];
      if (const cell& value = values.cells[row]) own.push_back(to_real(values.type, *value));
    }
    int64_t at = 0;
    for (const auto& [id, own] : groups) {
      long double sum = 0;
      long double sizes = 0;
      long double product = 1;
      long double squares = 0;
      for (const long double value : own) {
        sum += value;
        sizes += std::abs(value);
        product *= value;
      }
      const auto count = static_cast<long double>(own.size());
      for (const long double value : own) squares += (value - (sum / count)) * (value - (sum / count));
      const auto expect = [&](int column, bool is_valid, long double expected, long double scale) {
        const cell& actual = result[column].cells[at];
        ASSERT_EQ(actual.has_value(), is_valid);
        const long double real = to_real(type_id::float64, actual.value_or(bytes_of(0.0)));
        EXPECT_TRUE(!is_valid || real == static_cast<double>(expected) ||
                    std::abs(real - expected) <= (3e-16 * scale) + tiny)
            << result[column].name << " is " << real << " for " << expected;
      };
      expect(1, count > 0, sum, sizes);
      expect(2, count > 0, sum / count, sizes / count);
      expect(3, count > 1, std::sqrt(squares / (count - 1)), std::sqrt(squares / (count - 1)));
      expect(4, count > 0, product, std::abs(product));
      ++at;
    }
  }
}

TEST_P(Reproducible, GivesExactAnswersAtTheEdges) {
  const auto expect = [&](agg function, std::initializer_list<std::optional<double>> values, double expected) {
    const host_table input{make_column("k", type_id::int8, numbers(values.size())), doubles("x", values)};
    EXPECT_EQ(results_of(ctx(), input, each_on_x({function}))[1].cells, doubles("", {expected}).cells)
        << to_string(function) << " should be " << expected;
  };
  expect(agg::sum, {1e30, 1, -1e30}, 1);
  expect(agg::sum, {0x1p53, 1}, 0x1p53);
  expect(agg::sum, {-0x1p53, -1, -0x1p-200}, -0x1p53 - 2);
  expect(agg::sum, {huge, huge, -huge}, huge);
  expect(agg::sum, {huge, huge}, infinity);
  expect(agg::sum, {tiny, tiny, -0.0}, 2 * tiny);
  expect(agg::sum, {-0.0}, 0);
  expect(agg::sum, {-infinity, huge, huge, tiny}, -infinity);
  expect(agg::sum, {infinity, 1, -infinity}, not_a_number);
  expect(agg::mean, {huge, huge, std::nullopt}, huge);
  expect(agg::mean, {1, -not_a_number}, not_a_number);
  expect(agg::var, {1e15 + 1, 1e15 + 2, 1e15 + 3}, 1);
  expect(agg::var, {0.1, 0.1, 0.1}, 0);
  expect(agg::var, {1, infinity}, not_a_number);
  expect(agg::std, {-0x1p1000, 0, 0x1p1000}, 0x1p1000);
  expect(agg::product, {2, -3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41}, -304250263527210);
  expect(agg::product, {huge, huge, tiny, 0x1p-970, -1, -1}, huge * tiny * huge * 0x1p-970);
  expect(agg::product, {1, 1, 0.5}, 0.5);
  expect(agg::product, {huge, huge, -0.0}, -0.0);
  expect(agg::product, {-infinity, tiny}, -infinity);
  expect(agg::product, {infinity, 0}, not_a_number);
}

TEST_P(Reproducible, TakesNoRowsAndLeaksNothing) {
  const auto wanted = each_on_x({agg::sum, agg::var, agg::product});
  EXPECT_TRUE(results_of(ctx(), {integers("k", type_id::int8, {}), doubles("x", {})}, wanted)[1].cells.empty());
  const test_table input = upload({integers("k", type_id::int8, {1, 1}), doubles("x", {1, 1e-60})});
  fail_allocations_in_turn(ctx().location(), {}, [&](context& failing) {
    group_by(failing, input.view(), {"k"}, wanted, group_order::any, float_results::reproducible);
  });
}

}  // namespace
}  // namespace warpkey::test
