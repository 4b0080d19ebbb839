// Inputs that fill many blocks and threads, and whose keys are far from uniform.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

enum class key_form : std::uint8_t { dense32, high_bits, scattered64, two_equal_columns, text };

constexpr std::uint64_t multiplier = 0xf1de83e19937733d;
constexpr std::uint64_t inverse_multiplier = marker64;
static_assert(multiplier * inverse_multiplier == 1);

/// Turns ids into keys that can be turned back, so that the reference can be arrays indexed by id.
table make_keys(context& ctx, const numbers& ids, key_form shape) {
  if (shape == key_form::dense32) {
    const std::vector<std::int32_t> keys(ids.begin(), ids.end());
    return from_host(ctx, {{"k", std::span{keys}}});
  }
  if (shape == key_form::text) {
    std::string bytes;
    std::vector<std::int32_t> offsets{0};
    for (const std::int64_t id : ids) {
      bytes.append(std::to_string(id)).append(id % 20, '.');
      offsets.push_back(static_cast<std::int32_t>(bytes.size()));
    }
    return from_host(ctx, {{"k", column_view::strings(offsets, bytes.data())}});
  }
  std::vector<std::uint64_t> keys(ids.begin(), ids.end());
  for (std::uint64_t& key : keys) {
    key = shape == key_form::high_bits ? key << 32U : key * multiplier;
  }
  const table_view one{{"k", std::span{keys}}};
  return from_host(ctx, shape == key_form::two_equal_columns ? one.with_column("twin", one["k"]) : one);
}

std::int64_t id_at(const column_view& keys, std::int64_t row, key_form shape) {
  if (shape == key_form::dense32) {
    return keys.values<std::int32_t>()[row];
  }
  if (shape == key_form::text) {
    const auto* offsets = static_cast<const std::int32_t*>(keys.offsets);
    const auto* bytes = static_cast<const char*>(keys.data);
    std::int64_t id = null_number;
    std::from_chars(bytes + offsets[row], bytes + offsets[row + 1], id);
    return id;
  }
  const std::uint64_t key = keys.values<std::uint64_t>()[row];
  return static_cast<std::int64_t>(shape == key_form::high_bits ? key >> 32U : key * inverse_multiplier);
}

struct group_facts {
  std::int64_t rows = 0;
  std::int64_t sum = 0;
  std::int64_t first_row = 0;
  std::int64_t last_row = 0;
};

/// An input whose value column holds each row's number.
class large_case {
 public:
  large_case(context& ctx, numbers ids, key_form shape)
      : ctx_(&ctx),
        ids_(std::move(ids)),
        shape_(shape),
        keys_(make_keys(ctx, ids_, shape)),
        facts_(std::ranges::max(ids_) + 1) {
    std::vector<double> values;
    for (std::int64_t row = 0; row < std::ssize(ids_); ++row) {
      group_facts& facts = facts_[ids_[row]];
      if (facts.rows++ == 0) {
        facts.first_row = row;
        ++groups_;
      }
      facts.last_row = row;
      facts.sum += row;
      values.push_back(static_cast<double>(row));
    }
    values_ = from_host(ctx, {{"v", std::span{values}}});
  }

  void check_distinct_keys() const { expect_each_group_once(result_ids(distinct(*ctx_, keys_, {}, keep::any))); }

  void check_distinct_indices(keep which) const {
    std::vector<std::int32_t> expected;
    for (std::int32_t row = 0; row < std::ssize(ids_); ++row) {
      const group_facts& facts = facts_[ids_[row]];
      if ((which == keep::last || facts.first_row == row) && (which == keep::first || facts.last_row == row)) {
        expected.push_back(row);
      }
    }
    const column indices = to_host(*ctx_, distinct_indices(*ctx_, keys_, {}, which));
    EXPECT_TRUE(std::ranges::equal(indices.values<std::int32_t>(), expected))
        << indices.size() << " rows kept, " << expected.size() << " expected";
  }

  void check_group_by(group_order order) const {
    const table result = group_by(*ctx_, keys_.view().with_column("v", values_["v"]), keys_.view().names(),
                                  {row_count(), {"sum", "v", agg::sum}, {"max", "v", agg::max}}, order);
    const numbers ids = result_ids(result);
    ASSERT_NO_FATAL_FAILURE(expect_each_group_once(ids));
    const table totals = to_host(*ctx_, result.view().select({"rows", "sum", "max"}));
    const std::span counts = totals["rows"].values<std::int64_t>();
    const std::span sums = totals["sum"].values<double>();
    const std::span maxima = totals["max"].values<double>();
    for (std::size_t row = 0; row < ids.size(); ++row) {
      const group_facts& facts = facts_[ids[row]];
      ASSERT_EQ(counts[row], facts.rows) << "id " << ids[row];
      ASSERT_EQ(sums[row], facts.sum) << "id " << ids[row];
      ASSERT_EQ(maxima[row], facts.last_row) << "id " << ids[row];
    }
    EXPECT_TRUE(order == group_order::any ||
                std::ranges::is_sorted(ids, {}, [&](std::int64_t id) { return facts_[id].first_row; }));
  }

 private:
  [[nodiscard]] numbers result_ids(const table& result) const {
    const column keys = to_host(*ctx_, result["k"]);
    const column_view view = keys.view();
    numbers ids(view.size);
    for (std::int64_t row = 0; row < view.size; ++row) {
      ids[row] = id_at(view, row, shape_);
    }
    return ids;
  }

  void expect_each_group_once(const numbers& ids) const {
    ASSERT_EQ(std::ssize(ids), groups_);
    std::vector<bool> seen(facts_.size());
    for (const std::int64_t id : ids) {
      ASSERT_TRUE(id >= 0 && id < std::ssize(facts_) && facts_[id].rows > 0 && !seen[id]) << "id " << id;
      seen[id] = true;
    }
  }

  context* ctx_;
  numbers ids_;
  key_form shape_;
  table keys_;
  table values_;
  std::vector<group_facts> facts_;
  std::int64_t groups_ = 0;
};

void check_operators(context& ctx, numbers ids, key_form shape, keep which = keep::first,
                     group_order order = group_order::any) {
  SCOPED_TRACE(testing::Message() << "key shape " << static_cast<int>(shape));
  const large_case input(ctx, std::move(ids), shape);
  input.check_distinct_keys();
  input.check_distinct_indices(which);
  input.check_group_by(order);
}

constexpr std::int64_t many_rows = 2'000'003;

WARPKEY_SUITE(LargeKeys, targets({strategy::automatic, strategy::partitioned}));

TEST_P(LargeKeys, UniformFromFewToAllDistinct) {
  for (const std::int64_t groups : {3, 1000, 30'000, 500'000}) {
    SCOPED_TRACE(groups);
    check_operators(ctx(), random_ids(1'000'000, groups), key_form::scattered64);
  }
  check_operators(ctx(), sequence(3'000'000), key_form::scattered64, keep::none);
}

TEST_P(LargeKeys, OfEachShape) {
  using enum key_form;
  for (const key_form shape : {dense32, high_bits, two_equal_columns, text}) {
    for (const std::int64_t groups : {100, 400'000}) {
      check_operators(ctx(), random_ids(500'000, groups), shape, keep::last, group_order::first_seen);
    }
  }
}

TEST_P(LargeKeys, OneKeyIsHalfTheRows) {
  numbers ids = random_ids(many_rows, 2 * many_rows);
  std::ranges::replace_if(ids, [](std::int64_t id) { return id >= many_rows; }, 12'345);
  check_operators(ctx(), ids, key_form::scattered64, keep::none);
  ids.resize(400'000);
  check_operators(ctx(), ids, key_form::text);
}

TEST_P(LargeKeys, Zipf) {
  numbers ids = random_ids(many_rows, many_rows);
  for (std::int64_t& id : ids) {
    id = static_cast<std::int64_t>(std::pow(many_rows, static_cast<double>(id) / many_rows));
  }
  check_operators(ctx(), ids, key_form::scattered64, keep::last);
  check_operators(ctx(), ids, key_form::dense32);

  // A GPU with a large cache would not sample so few rows.
  ctx().set_tuning({.sample_rows = many_rows});
  const auto groups =
      static_cast<double>(distinct_count(ctx(), from_host(ctx(), {{"k", std::span{std::as_const(ids)}}})));
  EXPECT_NEAR(static_cast<double>(ctx().last_plan().estimated_groups) / groups, 1.2, 0.4);
}

TEST_P(LargeKeys, SortedRuns) {
  for (const std::int64_t run : {7, 50'000}) {
    numbers ids = sequence(many_rows);
    for (std::int64_t& id : ids) {
      id /= run;
    }
    check_operators(ctx(), ids, key_form::scattered64, keep::last, group_order::first_seen);
  }
}

TEST_P(LargeKeys, SecondHalfUnlikeTheFirst) {
  numbers ids = sequence(many_rows);
  std::ranges::copy(random_ids(many_rows / 2, 10), ids.begin());
  check_operators(ctx(), ids, key_form::scattered64);
}

TEST_P(LargeKeys, OneOutlierAmongSmallKeys) {
  numbers ids = random_ids(many_rows, 100);
  ids[1'234'567] = 1'000'000;
  check_operators(ctx(), ids, key_form::dense32);
}

WARPKEY_SUITE_PER_STRATEGY(LargeTuning);

TEST_P(LargeTuning, EstimateFarTooLow) {
  tune({.estimated_groups = 10, .local_memory_bytes = 99 * 1024});
  check_operators(ctx(), random_ids(1'000'000, 1'000'000), key_form::scattered64);
}

TEST_P(LargeTuning, LittleLocalMemoryAndChunks) {
  tune({.local_memory_bytes = 16 * 1024, .chunk_rows = 400'001});
  check_operators(ctx(), random_ids(1'000'000, 300'000), key_form::dense32, keep::none, group_order::first_seen);
}

TEST_P(LargeTuning, VarianceSurvivesAnOutlierInTheFirstRow) {
  constexpr std::size_t rows = 2'000'000;
  constexpr double outlier = 19.99;
  const std::vector<std::int32_t> keys(rows);
  std::vector<double> values(rows);
  values.front() = outlier;
  const table input = from_host(ctx(), {{"k", std::span{keys}}, {"v", std::span{values}}});
  const table result = to_host(ctx(), group_by(ctx(), input, {"k"}, {{"var", "v", agg::var}}));
  constexpr double expected = outlier * outlier / rows;
  EXPECT_NEAR(result["var"].values<double>().front(), expected, 1e-8 * expected);
}

TEST_P(LargeTuning, EveryAggregateUnderContention) {
  constexpr std::int64_t rows = 210'000;
  numbers groups = random_ids(rows, 4000);
  std::ranges::replace_if(groups, [](std::int64_t id) { return id >= 2000; }, null_number);
  const numbers ids = with_nulls(random_ids(rows, 5000, 2));
  const test_table input =
      upload({make_column("k", type_id::int32, groups, spread::dense), make_column("b", type_id::boolean, ids),
              make_column("f", type_id::float64, ids, spread::moderate),
              make_column("s", type_id::string, ids, spread::moderate),
              make_column("d", data_type::decimal(type_id::decimal128, 38, 2), ids, spread::moderate)},
             1);
  expect_group_by(ctx(), input, {"k"}, every_aggregate(input.host(), {"b", "f", "s", "d"}));
}

WARPKEY_SUITE_PER_BACKEND(UnsortedKeys);

TEST_P(UnsortedKeys, AreMergedWhereverTheyLie) {
  numbers ids = sequence(110'000);
  for (std::int64_t& id : ids) {
    id = id * 7919 % 30'000;
  }
  EXPECT_EQ(distinct_count(ctx(), make_keys(ctx(), ids, key_form::scattered64)), 30'000);
}

}  // namespace
}  // namespace warpkey::test
