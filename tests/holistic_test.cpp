// Group numbers, and the aggregates that go by them, against sorting and summing on the host.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

using std::int64_t;
using real = std::optional<long double>;

WARPKEY_SUITE(Holistic, targets({strategy::automatic, strategy::partitioned}));

/// The rows of each group, by first appearance.
std::vector<numbers> groups_of(const host_column& keys) {
  std::map<cell, std::size_t> number_of;
  std::vector<numbers> groups;
  for (int64_t row = 0; row < std::ssize(keys.cells); ++row) {
    const auto [entry, is_new] = number_of.emplace(canonical(keys.type, keys.cells[row]), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(row);
  }
  return groups;
}

real real_at(const host_column& values, int64_t row) {
  const cell& value = values.cells[row];
  return value ? real(to_real(values.type, *value)) : std::nullopt;
}

real quantile_of(const host_column& values, const numbers& rows, double fraction) {
  std::vector<long double> sorted;
  for (const int64_t row : rows) {
    if (const real value = real_at(values, row)) sorted.push_back(*value);
  }
  if (sorted.empty()) return {};
  std::ranges::sort(sorted);
  const double rank = fraction * static_cast<double>(sorted.size() - 1);
  return std::lerp(sorted[std::floor(rank)], sorted[std::ceil(rank)], rank - std::floor(rank));
}

/// Over the rows where `x` and `y` both have values.
real covariance_of(const host_column& a, const host_column& b, const host_table& both, const numbers& rows) {
  long double count = 0;
  long double sum = 0;
  for (const int64_t row : rows) {
    if (!both[0].cells[row] || !both[1].cells[row]) continue;
    ++count;
    for (const int64_t other : rows) {
      if (!both[0].cells[other] || !both[1].cells[other]) continue;
      sum += (real_at(a, row).value_or(0) - real_at(a, other).value_or(0)) *
             (real_at(b, row).value_or(0) - real_at(b, other).value_or(0));
    }
  }
  return count < 2 ? std::nullopt : real(sum / (2 * count * (count - 1)));
}

void expect_near(const real& actual, const real& expected, long double scale) {
  ASSERT_EQ(actual.has_value(), expected.has_value());
  const long double wanted = expected.value_or(0);
  const long double given = actual.value_or(0);
  EXPECT_TRUE(std::isnan(wanted) ? std::isnan(given) : std::abs(given - wanted) <= 1e-9 * (scale + std::abs(wanted)))
      << given << " for " << wanted;
}

TEST_P(Holistic, NumbersGroupsAndCountsDistinctValuesOfEveryType) {
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    const host_column keys = make_column("k", type, with_nulls(random_ids(300, 25)));
    const host_column values = make_column("v", type, with_nulls(random_ids(300, 9, 4), 3, 5));
    const test_table input = upload(
        {type.id < type_id::float16 ? as_dictionary(keys) : keys, values, as_dictionary({"d", type, values.cells})}, 3);
    numbers ids(300);
    numbers counts;
    for (const numbers& rows : groups_of(keys)) {
      std::set<cell> seen{cell()};
      for (const int64_t row : rows) {
        ids[row] = std::ssize(counts);
        seen.insert(canonical(type, values.cells[row]));
      }
      counts.push_back(std::ssize(seen) - 1);
    }
    EXPECT_EQ(download_numbers(ctx(), group_ids(ctx(), input.view().select({"k"})).ids), ids);
    const table result =
        group_by(ctx(), input.view(), {"k"}, {{"v", "v", agg::nunique}, {"rows"}, {"d", "d", agg::nunique}},
                 group_order::first_seen);
    EXPECT_EQ(result.view().names(), (column_names{"k", "v", "rows", "d"}));
    EXPECT_EQ(download_numbers(ctx(), result["v"]), counts);
    EXPECT_EQ(download_numbers(ctx(), result["d"]), counts);
  }
}

TEST_P(Holistic, FindsQuantilesAndComoments) {
  using enum type_id;
  for (const data_type& type :
       {data_type(int8), data_type(uint64), data_type(float32), data_type::decimal(decimal128, 20, 3)}) {
    for (const int64_t rows : {0, 60, 7000}) {
      SCOPED_TRACE(to_string(type) + ", " + std::to_string(rows));
      const host_column keys = make_column("k", string, with_nulls(random_ids(rows, 30 + (rows / 10)), 300));
      const host_table both{
          make_column("x", type, with_nulls(random_ids(rows, 100, 2), 4), spread::moderate),
          as_dictionary(make_column("y", float64, with_nulls(random_ids(rows, 50, 3), 5, 9), spread::moderate))};
      const std::vector<aggregation> wanted{{"median", "x", agg::median},
                                            {"high", "y", agg::quantile, {}, 0.9},
                                            {"top", "x", agg::quantile, {}, 1},
                                            {"cov", "x", agg::cov, "y"},
                                            {"corr", "x", agg::corr, "y"}};
      const host_table result = download(
          ctx(), group_by(ctx(), upload({keys, both[0], both[1]}).view(), {"k"}, wanted, group_order::first_seen));
      int64_t group = 0;
      for (const numbers& own : groups_of(keys)) {
        expect_near(real_at(result[1], group), quantile_of(both[0], own, 0.5), 1);
        expect_near(real_at(result[2], group), quantile_of(both[1], own, 0.9), 1);
        expect_near(real_at(result[3], group), quantile_of(both[0], own, 1), 1);
        const real covariance = covariance_of(both[0], both[1], both, own);
        const long double spread = std::sqrt(covariance_of(both[0], both[0], both, own).value_or(0) *
                                             covariance_of(both[1], both[1], both, own).value_or(0));
        expect_near(real_at(result[4], group), covariance, spread);
        if (covariance) expect_near(real_at(result[5], group), *covariance / spread, 1);
        ++group;
      }
      EXPECT_EQ(std::ssize(result[0].cells), group);
    }
  }
}

TEST_P(Holistic, NeitherCancelsNorInventsASpread) {
  const test_table input = upload({integers("k", type_id::int8, {1, 1, 1, 2, 2, 2}),
                                   doubles("x", {1e9 + 1, 1e9 + 2, 1e9 + 3, 0.1, 0.1, 0.1}),
                                   doubles("y", {6, 4, 2, 1, 2, 4}), doubles("z", {infinity, 1, infinity, NAN, 1, 2})});
  const host_table result = download(
      ctx(), group_by(ctx(), input.view(), {"k"},
                      {{"cov", "x", agg::cov, "y"}, {"corr", "x", agg::corr, "y"}, {"median", "z", agg::median}},
                      group_order::sorted));
  EXPECT_EQ(result[1].cells, doubles("", {-2, 0}).cells);
  expect_near(real_at(result[2], 0), -1, 0);
  expect_near(real_at(result[2], 1), NAN, 0);
  EXPECT_EQ(result[3].cells, doubles("", {infinity, 2}).cells);
}

TEST_P(Holistic, RefusesBadRequests) {
  const test_table input = upload({integers("k", type_id::int8, {1}), make_column("s", type_id::string, {1})});
  const auto with = [&](const aggregation& request) {
    return [&, request] { group_by(ctx(), input.view(), {"k"}, {request}); };
  };
  expect_error(is<invalid_argument>, with({"q", "k", agg::quantile}), {"'q'", "fraction"});
  expect_error(is<invalid_argument>, with({"q", "k", agg::quantile, {}, 1.5}), {"from 0 to 1"});
  expect_error(is<invalid_argument>, with({"q", "k", agg::median, {}, 0.2}), {"no fraction"});
  expect_error(is<invalid_argument>, with({"q", "k", agg::corr}), {"two input"});
  expect_error(is<type_error>, with({"q", "k", agg::cov, "s"}), {"'s'", "string"});
}

}  // namespace
}  // namespace warpkey::test
