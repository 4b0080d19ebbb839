// Joins, against a map from each key to its rows.

#include <algorithm>
#include <array>

#include <thread>
#include <utility>

#include "support/expect_join.hpp"
#include "support/failed_allocations.hpp"
#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

using std::int64_t;

WARPKEY_SUITE(Join, targets({strategy::automatic, strategy::direct, strategy::local, strategy::partitioned}));
WARPKEY_SUITE_PER_BACKEND(LargeJoin);

void expect_joins(context& ctx, const test_table& left, const test_table& right) {
  for (const join_kind how : every_kind) {
    for (const bool nulls_equal : {false, true}) {
      if (!testing::Test::HasFailure()) expect_join(ctx, left, right, {how, nulls_equal});
    }
  }
}

TEST_P(Join, OnEveryType) {
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    const test_table left = upload({make_column("a", type, with_nulls(random_ids(70, 40)))}, 3);
    const test_table right = upload({make_column("b", type, with_nulls(random_ids(30, 50, 7)))}, 5);
    expect_join(ctx(), left, right, {join_kind::full, true});
    expect_join(ctx(), right, left, {join_kind::left});
  }
}

TEST_P(Join, ComparesDifferentTypesByExactValue) {
  using enum type_id;
  const std::vector<std::vector<data_type>> families{
      {int8, uint8, int32, uint32, int64, uint64},
      {float16, float32, float64},
      {boolean, boolean_byte},
      {string, large_string, string_view},
      {data_type::decimal(decimal32, 9, 2), data_type::decimal(decimal64, 18, 2),
       data_type::decimal(decimal128, 38, 2)}};
  const auto side_of = [&](const data_type& type) {
    host_column keys = make_column("k", type, sequence(12));
    for (const cell& small : make_column("k", type, sequence(9), spread::dense).cells) keys.cells.push_back(small);
    return upload({keys});
  };
  for (const std::vector<data_type>& types : families) {
    for (const data_type& a : types) {
      for (const data_type& b : types) {
        SCOPED_TRACE(to_string(a) + " with " + to_string(b));
        expect_join(ctx(), side_of(a), side_of(b), {join_kind::full});
      }
    }
  }
}

TEST_P(Join, MakesTablesWithEachSharedKeyOnce) {
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    const host_table left{make_column("k", type, with_nulls(random_ids(20, 12)), spread::dense),
                          make_column("v", type, sequence(20))};
    const host_table right{make_column("v", type_id::string, sequence(9)),
                           make_column("k", type, random_ids(9, 20, 3), spread::dense)};
    for (const join_kind how : every_kind) expect_joined_table(ctx(), upload(left, 3), upload(right), {"k"}, {how});
  }
}

TEST_P(Join, OnUniqueKeysWithEitherWidthOfRowNumber) {
  const test_table right = upload({make_column("k", type_id::int64, sequence(700))});
  for (const bool is_wide : {false, true}) {
    ctx().use_64_bit_indices(is_wide);
    for (const int64_t keys : {700, 1500})
      expect_joins(ctx(), upload({make_column("k", type_id::int64, random_ids(999, keys))}), right);
    expect_joins(ctx(), right, upload({make_column("k", type_id::int64, random_ids(2000, 900))}));
  }
}

TEST_P(Join, HashesNullUnlikeAnyValue) {
  const test_table keys = upload({integers("k", type_id::int64, {std::nullopt, -1, 0, 1})});
  expect_join(ctx(), keys, keys, {join_kind::inner, true});
  EXPECT_EQ(ctx().last_plan().retries, 0);
}

TEST_P(Join, WidensTheKeyOfAFullJoin) {
  const test_table left = upload({integers("k", type_id::int8, {-1, 5})});
  const join_options full{.how = join_kind::full, .order = join_order::left};
  expect_table(ctx(),
               join(ctx(), left.view(), upload({integers("k", type_id::uint8, {255, 5})}).view(), {"k"}, {"k"}, full),
               {integers("k", type_id::int16, {-1, 5, 255})});
  const test_table huge = upload({integers("k", type_id::uint64, {5})});
  expect_error(is<type_error>, [&] { join(ctx(), left.view(), huge.view(), {"k"}, {"k"}, full); }, {"int8", "uint64"});
}

TEST_P(Join, IndexServesSeveralThreadsAndListsWhatTheyLeft) {
  const host_table right{make_column("k", type_id::string, with_nulls(random_ids(300, 200)))};
  const join_index index(ctx(), upload(right).view());
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int part = 0; part < 4; ++part) {
    threads.emplace_back([&, part] {
      context own = make_context();
      const test_table batch(own, {make_column("k", type_id::string, random_ids(50, 150, part))});
      const join_kind how = std::array{join_kind::inner, join_kind::left, join_kind::semi, join_kind::anti}.at(part);
      EXPECT_EQ(download_pairs(own, index.probe(own, batch.view(), how)), reference_pairs(batch.host(), right, {how}));
    });
  }
  threads.clear();
  numbers ids;
  for (int part = 0; part < 4; ++part) ids.append_range(random_ids(50, 150, part));
  numbers unmatched;
  for (const auto& pair : reference_pairs(right, {make_column("k", type_id::string, ids)}, {join_kind::anti}))
    unmatched.push_back(pair.first);
  EXPECT_EQ(download_numbers(ctx(), index.unmatched_rows(ctx())), unmatched);
}

TEST_P(Join, CountsPast32BitsAndRefusesWhatCannotFit) {
  const test_table same = upload({make_column("k", type_id::int32, numbers(50'000, 3))});
  EXPECT_EQ(join_size(ctx(), same.view(), same.view()), 2'500'000'000);
  const std::vector<std::int8_t> zeros(1'000'000);
  const column many = from_host(ctx(), std::span(zeros));
  expect_error(is<out_of_memory>, [&] { join_indices(ctx(), {{"k", many}}, {{"k", many}}); }, {"1000000000000 rows"});
}

TEST_P(Join, RefusesBadArguments) {
  const test_table left = upload({integers("a", type_id::int64, {1}), doubles("v", {1})});
  const test_table right = upload({doubles("b", {1}), doubles("v", {1}), doubles("v_right", {1})});
  expect_error(is<type_error>, [&] { join(ctx(), left.view(), right.view(), {"a"}, {"b"}); },
               {"'a'", "'b'", "int64", "float64"});
  expect_error(is<invalid_argument>, [&] { join(ctx(), left.view(), right.view(), {"v"}, {"b"}); },
               {"v_right", "suffix"});
  expect_error(is<invalid_argument>, [&] { join_size(ctx(), left.view(), right.view()); }, {"same number"});
  expect_error(is<invalid_argument>,
               [&] { return join_index(ctx(), left.view()).probe(ctx(), left.view(), join_kind::full); },
               {"unmatched_rows"});
}

TEST_P(Join, LeaksNothingWhenMemoryRunsOut) {
  const test_table left = upload({make_column("k", type_id::string, with_nulls(random_ids(50, 30)))});
  const test_table right = upload({make_column("k", type_id::string, random_ids(40, 50, 9))});
  fail_allocations_in_turn(ctx().location(), {.first_strategy = GetParam().first_strategy}, [&](context& failing) {
    join(failing, left.view(), right.view(), {"k"}, {"k"}, {join_kind::full});
  });
}

TEST_P(LargeJoin, OnUniqueAndRepeatedKeys) {
  for (const spread where : {spread::dense, spread::scattered}) {
    const test_table left = upload({make_column("k", type_id::int64, random_ids(50'000, 100'000), where)});
    for (const numbers& ids : {sequence(70'000), random_ids(120'000, 50'000, 5)}) {
      expect_join(ctx(), left, upload({make_column("k", type_id::int64, ids, where)}), {join_kind::full});
    }
  }
}

TEST_P(LargeJoin, OnSixteenKeysOrOnlyNulls) {
  const test_table sixteen = upload({make_column("k", type_id::int64, random_ids(600'000, 16))});
  expect_join(ctx(), upload({make_column("k", type_id::int64, {3, 99})}), sixteen, {join_kind::left});
  const test_table nulls = upload({make_column("k", type_id::int64, numbers(1'000'000, null_number))});
  EXPECT_EQ(join_size(ctx(), nulls.view(), nulls.view(), {join_kind::full}), 2'000'000);
  EXPECT_EQ(join_size(ctx(), nulls.view(), nulls.view(), {join_kind::inner, true}), 1'000'000'000'000);
}

}  // namespace
}  // namespace warpkey::test
