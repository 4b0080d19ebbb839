// unique and isin against a std::map.

#include <algorithm>
#include <map>
#include <set>

#include "support/failed_allocations.hpp"
#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

using std::int64_t;

WARPKEY_SUITE(Unique, targets({strategy::automatic, strategy::global, strategy::partitioned}));

TEST_P(Unique, OfEveryType) {
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    for (const spread where : {spread::moderate, spread::scattered})
      expect_unique(ctx(), make_column("v", type, random_ids(300, 90), where));
    expect_unique(ctx(), make_column("v", type, with_nulls(random_ids(300, 90))));
    expect_unique(ctx(), make_column("v", type, {}));
  }
}

TEST_P(Unique, AtSizesAroundItsChoices) {
  for (const auto& [rows, keys] : {std::pair(1, 1), {7000, 7000}, {32'768, 5}, {50'000, 50}, {50'000, 50'000}})
    expect_unique(ctx(), make_column("v", type_id::int64, random_ids(rows, keys)));
}

TEST_P(Unique, ComparesRows) {
  const test_table input = upload({integers("v", type_id::int16, {1, 256, -1, 7, 1, 256, 1, 2})}, 1);
  const unique_values rows = unique(ctx(), input.view()["v"], {.inverse = true, .row_length = 2});
  EXPECT_EQ(download(ctx(), rows.values).cells, integers("", type_id::int16, {-1, 7, 1, 2, 1, 256}).cells);
  EXPECT_EQ(rows.inverse ? download_numbers(ctx(), *rows.inverse) : numbers(), (numbers{2, 0, 2, 1}));
  expect_error(is<invalid_argument>, [&] { unique(ctx(), input.view()["v"], {.row_length = 3}); },
               {"'row_length'", "8"});
}

TEST_P(Unique, IsinTellsWhichAreAmongTheCandidates) {
  for (const data_type& type : every_type()) {
    const host_column values = make_column("v", type, with_nulls(random_ids(203, 40)));
    const host_column candidates = make_column("v", type, with_nulls(random_ids(20, 40, 3)));
    std::set<cell> known;
    for (const cell& value : candidates.cells) known.insert(canonical(type, value));
    for (const bool invert : {false, true}) {
      std::vector<cell> expected;
      expected.reserve(values.cells.size());
      for (const cell& value : values.cells)
        expected.emplace_back(bytes_of((value && known.contains(canonical(type, value))) != invert));
      const column found = isin(ctx(), upload({values}, 3).view()["v"], upload({candidates}).view()["v"], invert);
      EXPECT_EQ(download(ctx(), found).cells, expected) << to_string(type);
    }
  }
}

TEST_P(Unique, LeaksNothing) {
  const test_table input = upload({make_column("v", type_id::int32, random_ids(100, 30))});
  fail_allocations_in_turn(ctx().location(), {.first_strategy = GetParam().first_strategy}, [&](context& failing) {
    unique(failing, input.view()["v"], {true, true, true});
    isin(failing, input.view()["v"], input.view()["v"]);
  });
}

}  // namespace
}  // namespace warpkey::test
