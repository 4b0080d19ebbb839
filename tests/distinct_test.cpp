// Which rows `distinct` keeps, and in what order.

#include <cstdint>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

WARPKEY_SUITE_PER_BACKEND(Distinct);

TEST_P(Distinct, KeepsFirstRowsInInputOrderByDefault) {
  const test_table input = upload({integers("k", type_id::int32, {9, 2, 9, 5})});
  expect_table(ctx(), distinct(ctx(), input.view()), {integers("k", type_id::int32, {9, 2, 5})});
}

TEST_P(Distinct, ChoosesRowsByKeep) {
  const test_table input = upload({integers("k", type_id::int64, {9, 2, {}, 9, 5, {}, 9})});
  const auto kept = [&](keep which) {
    return download_numbers(ctx(), distinct_indices(ctx(), input.view(), {}, which));
  };
  EXPECT_EQ(kept(keep::first), (numbers{0, 1, 2, 4}));
  EXPECT_EQ(kept(keep::last), (numbers{1, 4, 5, 6}));
  EXPECT_EQ(kept(keep::none), (numbers{1, 4}));
  EXPECT_EQ(distinct_count(ctx(), input.view()), 4);
}

TEST_P(Distinct, ComparesOnlyTheNamedColumnsAndReturnsAll) {
  const test_table input = upload({make_column("a", type_id::int16, random_ids(300, 12, 1)),
                                   make_column("b", type_id::string, with_nulls(random_ids(300, 12, 2))),
                                   make_column("c", type_id::float64, random_ids(300, 3, 3))});
  for (const column_names& on : {column_names{}, column_names{"b"}, column_names{"c", "a"}}) {
    SCOPED_TRACE(testing::PrintToString(on));
    for (const keep which : every_keep) {
      expect_distinct(ctx(), input, on, which);
    }
    expect_distinct_count(ctx(), input, on);
  }
}

TEST_P(Distinct, CarriesColumnsOfEveryType) {
  host_table rows{make_column("k", type_id::int32, random_ids(100, 40))};
  for (const data_type& type : every_type()) {
    rows.push_back(make_column(to_string(type), type, with_nulls(sequence(100))));
  }
  const test_table input = upload(rows, 5);
  expect_distinct(ctx(), input, {"k"}, keep::last);
  expect_distinct(ctx(), input, {"k"}, keep::any);
}

TEST_P(Distinct, OfNoRowsKeepsTheSchema) {
  host_table rows{as_dictionary(make_column("dictionary", type_id::string, {}))};
  for (const data_type& type : every_type()) {
    rows.push_back(make_column(to_string(type), type, {}));
  }
  const test_table input = upload(rows);
  for (const keep which : every_keep) {
    expect_distinct(ctx(), input, {}, which);
    expect_distinct_indices(ctx(), input, {"dictionary"}, which);
  }
  EXPECT_EQ(distinct_count(ctx(), input.view()), 0);
}

TEST_P(Distinct, IndicesAre64BitOnRequest) {
  const test_table input = upload({integers("k", type_id::int32, {9, 2, 9, 5})});
  ctx().use_64_bit_indices(true);
  for (const keep which : every_keep) {
    EXPECT_TRUE(distinct_indices(ctx(), input.view(), {}, which).type() == type_id::int64);
  }
  EXPECT_EQ(download_numbers(ctx(), distinct_indices(ctx(), input.view())), (numbers{0, 1, 3}));
}

WARPKEY_SUITE_PER_STRATEGY(DistinctRows);

TEST_P(DistinctRows, MatchTheReferenceForEachKeep) {
  for (const spread where : {spread::dense, spread::scattered}) {
    const test_table input = upload({make_column("k", type_id::int64, with_nulls(random_ids(900, 400)), where),
                                     make_column("row", type_id::int32, sequence(900), spread::dense)});
    for (const keep which : every_keep) {
      expect_distinct(ctx(), input, {"k"}, which);
      expect_distinct_indices(ctx(), input, {"k"}, which);
    }
    expect_distinct_count(ctx(), input, {"k"});
  }
}

TEST_P(DistinctRows, AreNoneOrAllAtTheExtremes) {
  for (const numbers& ids : {numbers(500, 7), sequence(500)}) {
    const test_table input = upload({make_column("k", type_id::int32, ids, spread::dense)});
    expect_distinct(ctx(), input, {}, keep::none);
    expect_distinct(ctx(), input, {}, keep::last);
  }
}

}  // namespace
}  // namespace warpkey::test
