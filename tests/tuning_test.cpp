// Overrides take the paths that they name, and never change a result.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

constexpr std::array every_width{key_width::bits32, key_width::bits64, key_width::bits128, key_width::wide};

/// The key "k" and a nullable value "v".
host_table with_values(host_column keys) {
  const numbers ids = with_nulls(random_ids(std::ssize(keys.cells), 1000, 7));
  return {std::move(keys), make_column("v", type_id::int64, ids, spread::moderate)};
}

/// One call each whose state is nothing, a row number, and several words.
void expect_operators_work(context& ctx, const test_table& input) {
  expect_distinct_count(ctx, input, {"k"});
  expect_distinct_indices(ctx, input, {"k"}, keep::last);
  expect_group_by(ctx, input, {"k"}, {row_count(), aggregate_of(agg::sum, "v"), aggregate_of(agg::min, "v")});
}

WARPKEY_SUITE_PER_STRATEGY(Tuning);

TEST_P(Tuning, UsesTheForcedStrategy) {
  const test_table input = upload(with_values(make_column("k", type_id::int32, random_ids(3000, 50), spread::dense)));
  const auto expected = to_string(GetParam().first_strategy);
  for (const keep which : every_keep) {
    expect_distinct(ctx(), input, {"k"}, which);
    EXPECT_EQ(to_string(ctx().last_plan().used), expected);
  }
  for (const group_order order : every_order) {
    expect_group_by(ctx(), input, {"k"}, {aggregate_of(agg::sum, "v")}, order);
    EXPECT_EQ(to_string(ctx().last_plan().used), expected);
  }
}

TEST_P(Tuning, UsesTheForcedKeyWidth) {
  const test_table input = upload(with_values(make_column("k", type_id::int16, with_nulls(random_ids(1000, 90)))));
  for (const key_width width : every_width) {
    SCOPED_TRACE(to_string(width));
    tune({.narrowest_key = width});
    expect_operators_work(ctx(), input);
    EXPECT_EQ(to_string(ctx().last_plan().width), to_string(width));
    if (GetParam().first_strategy != strategy::direct) {
      EXPECT_EQ(to_string(ctx().last_plan().used), to_string(GetParam().first_strategy));
    }
  }
}

TEST_P(Tuning, NeverAddressesAHugeRangeDirectly) {
  expect_operators_work(ctx(), upload(with_values(make_column("k", type_id::int64, random_ids(1000, 90)))));
  EXPECT_NE(to_string(ctx().last_plan().used), to_string(strategy::direct));
}

TEST_P(Tuning, LittleLocalMemory) {
  for (const std::int64_t groups : {100, 6000}) {
    const test_table input =
        upload(with_values(make_column("k", type_id::int64, random_ids(9000, groups), spread::dense)));
    for (const std::size_t kilobytes : {16, 99}) {
      SCOPED_TRACE(testing::Message() << groups << " groups in " << kilobytes << " KB");
      tune({.local_memory_bytes = kilobytes * 1024});
      expect_operators_work(ctx(), input);
      expect_group_by(ctx(), input, {"k"}, every_aggregate(input.host(), {"v"}), group_order::first_seen);
    }
  }
}

TEST_P(Tuning, WrongEstimates) {
  const std::array<std::pair<std::int64_t, std::int64_t>, 2> groups_and_estimates{{{20'000, 1}, {3, 1'000'000'000}}};
  for (const auto& [groups, estimate] : groups_and_estimates) {
    const test_table input = upload(with_values(make_column("k", type_id::int64, random_ids(10'000, groups))));
    for (const key_width width : {key_width::bits64, key_width::wide}) {
      SCOPED_TRACE(testing::Message() << "estimate " << estimate << ", " << to_string(width));
      tune({.narrowest_key = width, .estimated_groups = estimate, .local_memory_bytes = 16 * 1024});
      expect_operators_work(ctx(), input);
    }
  }
}

TEST_P(Tuning, SampleMissesOutliers) {
  const std::array<std::pair<type_id, cell>, 7> outliers{{{type_id::int32, bytes_of(std::int32_t{INT32_MIN})},
                                                          {type_id::int64, bytes_of(std::int64_t{1000})},
                                                          // Its low half is an ordinary key.
                                                          {type_id::int64, bytes_of(std::int64_t{0x1'0000'0005})},
                                                          {type_id::int64, bytes_of(std::int64_t{INT64_MAX})},
                                                          {type_id::int64, cell{}},
                                                          {type_id::string, std::string(12, 'p')},
                                                          {type_id::string_view, std::string(40, 'p')}}};
  tune({.sample_rows = 4});
  for (const auto& [type, outlier] : outliers) {
    SCOPED_TRACE(to_string(type) + " " + testing::PrintToString(outlier));
    host_table rows = with_values(make_column("k", type, random_ids(2000, 20), spread::dense));
    rows.front().cells[777] = rows.front().cells[1234] = outlier;
    // An outlier must not spill into the bits of a neighbouring column.
    rows.push_back(make_column("neighbour", type_id::int32, random_ids(2000, 3, 9), spread::dense));
    const test_table input = upload(rows);
    expect_distinct(ctx(), input, {"k"}, keep::first);
    expect_group_by(ctx(), input, {"neighbour", "k"}, {aggregate_of(agg::sum, "v")});
  }
}

TEST_P(Tuning, ChunksMergeEveryAggregate) {
  const numbers ids = with_nulls(random_ids(500, 25, 3), 3);
  const test_table input =
      upload({make_column("k", type_id::int32, with_nulls(random_ids(500, 120)), spread::dense),
              make_column("b", type_id::boolean, ids), make_column("i", type_id::int64, ids, spread::moderate),
              make_column("f", type_id::float64, ids, spread::moderate), make_column("s", type_id::string, ids),
              make_column("d", data_type::decimal(type_id::decimal128, 38, 2), ids, spread::moderate)},
             3);
  tune({.chunk_rows = 173});
  expect_group_by(ctx(), input, {"k"}, every_aggregate(input.host(), {"b", "i", "f", "s", "d"}),
                  group_order::first_seen);
  expect_group_by(ctx(), input, {"s", "b"}, every_aggregate(input.host(), {"f"}));
}

TEST_P(Tuning, ChunksMergeDistinctRows) {
  // Sorted keys give each chunk a range of its own.
  for (const host_column& keys : {make_column("k", type_id::int64, sequence(300), spread::dense),
                                  make_column("k", type_id::string, with_nulls(random_ids(300, 150)))}) {
    const test_table input = upload({keys});
    tune({.chunk_rows = 149});
    for (const keep which : every_keep) {
      expect_distinct(ctx(), input, {}, which);
    }
    expect_distinct_count(ctx(), input, {});
  }
}

TEST_P(Tuning, EqualHashesAreNotEqualKeys) {
  const test_table input = upload(with_values(make_column("k", type_id::int32, random_ids(600, 200))));
  for (const key_width width : every_width) {
    SCOPED_TRACE(to_string(width));
    tune({.narrowest_key = width, .constant_hash = true});
    expect_operators_work(ctx(), input);
  }
  expect_operators_work(ctx(),
                        upload(with_values(make_column("k", type_id::string, with_nulls(random_ids(600, 200))))));
}

TEST_P(Tuning, APieceThatHashingCannotSplit) {
  tune({.local_memory_bytes = 16 * 1024, .constant_hash = true});
  const test_table input = upload(with_values(make_column("k", type_id::int64, random_ids(2000, 1500))));
  expect_group_by(ctx(), input, {"k"}, {row_count(), aggregate_of(agg::sum, "v")});
}

WARPKEY_SUITE(Sizes, targets({strategy::automatic, strategy::direct, strategy::local, strategy::global,
                              strategy::partitioned}));

TEST_P(Sizes, AroundWarpsBlocksAndTiles) {
  for (const std::int64_t boundary : {2, 32, 256, 4096, 8192}) {
    for (const std::int64_t rows : {boundary - 1, boundary, boundary + 1}) {
      SCOPED_TRACE(rows);
      const test_table input =
          upload(with_values(make_column("k", type_id::int32, random_ids(rows, rows), spread::dense)));
      expect_distinct_indices(ctx(), input, {"k"}, keep::last);
      expect_group_by(ctx(), input, {"k"}, {aggregate_of(agg::sum, "v")});
    }
  }
}

}  // namespace
}  // namespace warpkey::test
