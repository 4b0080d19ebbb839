// Sorting tables, and sorted groups, against a stable sort of their host values.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/failed_allocations.hpp"
#include "support/reference.hpp"
#include "support/sort_fixture.hpp"

namespace warpkey::test {
namespace {

using limits = std::vector<std::optional<std::int64_t>>;

void expect_argsort(context& ctx, const test_table& input, const std::vector<sort_key>& by,
                    const limits& each_limit = {std::nullopt}) {
  const numbers rows = sorted_rows(input.host(), by);
  for (const std::optional<std::int64_t> limit : each_limit) {
    const std::int64_t count = std::min(limit.value_or(INT64_MAX), std::ssize(rows));
    const numbers actual = download_numbers(ctx, argsort(ctx, input.view(), by, limit));
    ASSERT_EQ(std::ssize(actual), count);
    const std::int64_t agreed = std::ranges::mismatch(actual, rows).in1 - actual.begin();
    EXPECT_EQ(agreed, count) << "row " << actual[agreed] << " has the place of row " << rows[agreed];
  }
}

/// Each string has a tail of at most `tail` bytes from a few letters, which include NUL.
host_column prefixed_strings(std::int64_t rows, const std::vector<std::string>& prefixes, std::int64_t tail) {
  random_source random(rows);
  host_column result{"k", type_id::string};
  for (std::int64_t row = 0; row < rows; ++row) {
    std::string text = prefixes[random.below(std::ssize(prefixes))];
    for (std::int64_t left = random.below(tail + 1); left > 0; --left) {
      text += random.pick({'\0', '\1', 'a', '\x80', '\xff'});
    }
    result.cells.push_back(random.one_in(50) ? cell{} : cell{text});
  }
  return result;
}

WARPKEY_SUITE_PER_BACKEND(SortTable);

TEST_P(SortTable, PlacesNullsWhateverTheDirection) {
  const test_table input = upload({integers("k", type_id::int32, {2, std::nullopt, 1, 2, std::nullopt, 3})});
  const auto order_by = [&](const sort_key& key) {
    return download_numbers(ctx(), argsort(ctx(), input.view(), {key}));
  };
  EXPECT_EQ(order_by({"k"}), (numbers{2, 0, 3, 5, 1, 4}));
  EXPECT_EQ(order_by({"k", direction::descending}), (numbers{5, 0, 3, 2, 1, 4}));
  EXPECT_EQ(order_by({"k", direction::ascending, nulls::first}), (numbers{1, 4, 2, 0, 3, 5}));
  EXPECT_EQ(order_by({"k", direction::descending, nulls::first}), (numbers{1, 4, 5, 0, 3, 2}));
}

TEST_P(SortTable, MovesEveryColumnWithItsOwnBits) {
  const numbers ids = with_nulls(random_ids(300, 20));
  const test_table input = upload(
      {make_column("s", type_id::string_view, with_nulls(sequence(300))), make_column("k", type_id::float64, ids),
       as_dictionary(make_column("d", type_id::string, random_ids(300, 5, 3))),
       make_column("b", type_id::boolean, random_ids(300, 2, 4))},
      5);
  numbers rows = sorted_rows(input.host(), {{"k"}});
  expect_table(ctx(), sort(ctx(), input.view(), {{"k"}}), rows_of(input.host(), rows));
  for (const std::int64_t limit : {10, 0}) {
    rows.resize(limit);
    expect_table(ctx(), sort(ctx(), input.view(), {{"k"}}, limit), rows_of(input.host(), rows));
  }
}

TEST_P(SortTable, ByEveryType) {
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    expect_argsort(ctx(), upload({make_column("k", type, random_ids(200, 50))}), {{"k"}});
    expect_argsort(ctx(), upload({make_column("k", type, with_nulls(random_ids(200, 50)))}, 13),
                   {{"k", direction::descending, nulls::first}});
  }
}

TEST_P(SortTable, ByTheValuesOfADictionary) {
  for (const type_id type : {type_id::int64, type_id::float32, type_id::string}) {
    const test_table input = upload({as_dictionary(make_column("k", type, with_nulls(random_ids(200, 50))))}, 3);
    expect_argsort(ctx(), input, {{"k", direction::ascending, nulls::first}});
    expect_argsort(ctx(), input, {{"k", direction::descending}});
  }
}

TEST_P(SortTable, ByUpToTwentyColumnsThatEachBreakTies) {
  random_source random(1);
  for (const std::int64_t count : {2, 3, 9, 20}) {
    SCOPED_TRACE(count);
    // A row differs from the common one in a single column.
    const numbers differences = random_ids(400, 4 * count);
    host_table columns;
    std::vector<sort_key> by;
    for (std::int64_t position = 0; position < count; ++position) {
      numbers ids = differences;
      for (std::int64_t& id : ids) {
        id = id % count == position ? (id / count) + null_number : 1;
      }
      by.push_back(random_key(random, "k" + std::to_string(position)));
      columns.push_back(make_column(by.back().name, every_type()[random.below(std::ssize(every_type()))], ids));
    }
    expect_argsort(ctx(), upload(columns, 1), by);
  }
}

TEST_P(SortTable, ByStringsThatArePrefixesOfEachOther) {
  host_column strings{"k", type_id::binary};
  for (const std::int64_t id : random_ids(400, 120)) {
    strings.cells.emplace_back(std::string(id / 3, "\0a\xff"[id % 3]));
  }
  const test_table input = upload({strings, make_column("next", type_id::int8, random_ids(400, 4, 2))});
  for (const direction order : every_direction) {
    expect_argsort(ctx(), input, {{"k", order}, {"next"}});
  }
}

TEST_P(SortTable, ByStringsWithLongCommonPrefixes) {
  const test_table input = upload({prefixed_strings(8000, {std::string(37, 'x'), std::string(100, 'x'), ""}, 6)});
  for (const direction order : every_direction) {
    expect_argsort(ctx(), input, {{"k", order}});
  }
}

TEST_P(SortTable, BreaksTiesAfterVeryLongEqualStrings) {
  const test_table input = upload({prefixed_strings(40, {std::string(100'000, 'x'), std::string(100'000, '\0')}, 1),
                                   make_column("next", type_id::int32, random_ids(40, 3))});
  expect_argsort(ctx(), input, {{"k"}, {"next", direction::descending}});
}

TEST_P(SortTable, ByNearCopiesOfALongString) {
  constexpr std::int64_t rows = 600;
  constexpr std::int64_t length = 3000;
  random_source random(5);
  host_column copies{"k", type_id::binary};
  for (std::int64_t row = 0; row < rows; ++row) {
    std::string text(random.one_in(10) ? random.below(length) + 1 : length, 'm');
    // Some rows stay equal, for the next column to settle.
    if (!random.one_in(10)) text[random.below(std::ssize(text))] = random.pick({'\0', 'a', 'z', '\xff'});
    copies.cells.emplace_back(text);
  }
  const test_table input = upload({copies, make_column("next", type_id::int64, with_nulls(random_ids(rows, 5)))});
  for (const direction order : every_direction) {
    expect_argsort(ctx(), input, {{"k", order}, {"next"}});
  }
}

TEST_P(SortTable, StopsAtTheLimit) {
  for (const std::int64_t rows : {0, 1, 500}) {
    expect_argsort(ctx(), upload({make_column("k", type_id::int32, random_ids(rows, 30))}), {{"k"}},
                   {std::nullopt, 0, 1, rows, rows + 1, INT64_MAX});
  }
}

TEST_P(SortTable, GivesIndicesOfTheContextsWidth) {
  const test_table input = upload({integers("k", type_id::int32, {3, 1, 2})});
  EXPECT_TRUE(argsort(ctx(), input.view(), {{"k"}}).type() == type_id::int32);
  ctx().use_64_bit_indices(true);
  EXPECT_TRUE(argsort(ctx(), input.view(), {{"k"}}).type() == type_id::int64);
  expect_argsort(ctx(), input, {{"k"}}, {std::nullopt, 2});
}

TEST_P(SortTable, OrdersGroups) {
  const test_table input = upload({make_column("f", type_id::float64, with_nulls(random_ids(500, 20))),
                                   make_column("s", type_id::string, with_nulls(random_ids(500, 30, 2), 8, 3)),
                                   as_dictionary(make_column("d", type_id::string, random_ids(500, 9, 3))),
                                   make_column("v", type_id::int32, sequence(500), spread::dense)});
  for (const column_names& by : {column_names{"f"}, {"s"}, {"d"}, {"v"}, {"s", "f"}}) {
    expect_group_by(ctx(), input, by, {row_count(), aggregate_of(agg::argmax, "v")}, group_order::sorted);
  }
  expect_group_by(ctx(), upload({make_column("k", type_id::int32, {})}), {"k"}, {row_count()}, group_order::sorted);
}

TEST_P(SortTable, RefusesBadArguments) {
  const test_table input = upload({integers("shop", type_id::int32, {1, 2})});
  expect_error(is<invalid_argument>, [&] { sort(ctx(), input.view(), {}); }, {});
  expect_error(is<unknown_column>, [&] { sort(ctx(), input.view(), {{"shoe"}}); }, {"shoe"});
  expect_error(is<invalid_argument>, [&] { argsort(ctx(), input.view(), {{"shop"}}, -1); }, {"limit", "negative"});
}

TEST_P(SortTable, LeaksNothingWhenMemoryRunsOut) {
  const test_table input = upload(
      {prefixed_strings(300, {std::string(20, 'x')}, 2), make_column("next", type_id::int32, random_ids(300, 9))});
  const std::vector<sort_key> by{{"k"}, {"next"}};
  fail_allocations_in_turn(ctx().location(), {}, [&](context& failing) {
    expect_table(ctx(), sort(failing, input.view(), by), rows_of(input.host(), sorted_rows(input.host(), by)));
  });
}

WARPKEY_SUITE_PER_BACKEND(LargeSortTable);

TEST_P(LargeSortTable, ByEveryTypeInSeveralPasses) {
  tune({.local_memory_bytes = small_pieces});
  random_source random(2);
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    expect_argsort(ctx(), upload({make_column("k", type, with_nulls(random_ids(20'000, 5000)))}, 3),
                   {random_key(random, "k")});
  }
}

TEST_P(LargeSortTable, ByFewKeysThenMany) {
  const test_table input = upload({make_column("few", type_id::int32, random_ids(300'000, 1000)),
                                   make_column("many", type_id::int64, random_ids(300'000, 300'000, 2))});
  expect_argsort(ctx(), input, {{"few", direction::descending}, {"many"}}, {std::nullopt, 1, 10, 5000});
}

TEST_P(LargeSortTable, ByStringsThatTieInTheirFirstWords) {
  const test_table input =
      upload({prefixed_strings(200'000, {"https://example.org/a/", "https://example.org/b/", "h"}, 12)});
  expect_argsort(ctx(), input, {{"k"}}, {std::nullopt, 10});
  expect_argsort(ctx(), input, {{"k", direction::descending, nulls::first}}, {10, 6000});
}

TEST_P(LargeSortTable, OrdersManyGroups) {
  expect_group_by(ctx(), upload({make_column("k", type_id::int64, with_nulls(random_ids(100'000, 50'000)))}), {"k"},
                  {row_count()}, group_order::sorted);
}

}  // namespace
}  // namespace warpkey::test
