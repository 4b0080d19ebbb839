// Distinct and reduction over arrays of unsorted keys.

#include <bit>
#include <cstdint>
#include <limits>
#include <span>

#include "support/failed_allocations.hpp"
#include "support/fixture.hpp"
#include "support/raw_keys.hpp"
#include "support/reference.hpp"

namespace warpkey::test {
namespace {

/// Past this many pairs, `distinct_by_key` takes another route.
constexpr std::int64_t route_change = 1 << 20;

/// Checks the waiting and the async form, each in place and not.
void expect_first_pairs(context& ctx, const raw_array& keys, std::uint32_t value_width = 8, std::int64_t offset = 0) {
  const raw_array values = raw_values(value_width, keys.size());
  const numbers rows = first_rows(keys);
  for (const bool async : {false, true}) {
    for (const bool in_place : {false, true}) {
      SCOPED_TRACE(testing::Message() << keys.size() << " of " << to_string(keys.type) << " with " << value_width
                                      << " bytes each" << (async ? ", async" : "") << (in_place ? ", in place" : ""));
      const guarded_array input_keys(ctx, keys, offset);
      const guarded_array input_values(ctx, values, offset);
      const guarded_array other_keys(ctx, keys.type, in_place ? 0 : keys.size(), offset);
      const guarded_array other_values(ctx, values.type, in_place ? 0 : keys.size(), offset);
      const guarded_array& kept_keys = in_place ? input_keys : other_keys;
      const guarded_array& kept_values = in_place ? input_values : other_values;
      if (async) {
        const guarded_array count(ctx, int64, 1);
        distinct_by_key_async(ctx, input_keys.span(), input_values.span(), kept_keys.span(), kept_values.span(),
                              count.data<std::int64_t>());
        EXPECT_EQ(count.download_count(ctx), std::ssize(rows));
      } else {
        EXPECT_EQ(distinct_by_key(ctx, input_keys.span(), input_values.span(), kept_keys.span(), kept_values.span()),
                  std::ssize(rows));
      }
      kept_keys.expect_start(ctx, keys.rows(rows), "kept keys");
      kept_values.expect_start(ctx, values.rows(rows), "kept values");
      if (!in_place) {
        expect_same(input_keys.download(ctx), keys, "input keys");
        expect_same(input_values.download(ctx), values, "input values");
      }
    }
  }
}

void expect_input_intact_without_memory(context& ctx, std::int64_t size) {
  const raw_array keys = keys_of_ids(uint64, random_ids(size, size / 3));
  const raw_array values = raw_values(12, size);
  const guarded_array device_keys(ctx, keys);
  const guarded_array device_values(ctx, values);
  fail_allocations_in_turn(
      ctx.location(), {}, [&](context& failing) { distinct_by_key(failing, device_keys.span(), device_values.span()); },
      [&] {
        expect_same(device_keys.download(ctx), keys, "keys after the failure");
        expect_same(device_values.download(ctx), values, "values after the failure");
      });
  device_values.expect_start(ctx, values.rows(first_rows(keys)), "kept values");
}

WARPKEY_SUITE_PER_BACKEND(DistinctByKey);

TEST_P(DistinctByKey, KeepsFirstPairsInInputOrder) {
  const guarded_array keys(ctx(), raw_of({9, 2, 9, 5}));
  const guarded_array values(ctx(), raw_of({'a', 'b', 'c', 'd'}));
  EXPECT_EQ(distinct_by_key(ctx(), keys.span(), values.span()), 3);
  keys.expect_start(ctx(), raw_of({9, 2, 5}), "keys");
  values.expect_start(ctx(), raw_of({'a', 'b', 'd'}), "values");
}

TEST_P(DistinctByKey, NeedsNoSortAndSurvivesOneInPlace) {
  numbers ids = sequence(110'000);
  for (std::int64_t& id : ids) {
    id = id * 7919 % 30'000;
  }
  const raw_array keys = keys_of_ids(uint64, ids);
  ASSERT_EQ(first_rows(keys).size(), 30'000);
  expect_first_pairs(ctx(), keys);

  const guarded_array device_keys(ctx(), keys);
  const guarded_array values(ctx(), raw_values(8, keys.size()));
  sort_pairs(ctx(), device_keys.span(), values.span(), device_keys.span(), values.span());
  EXPECT_EQ(distinct_by_key(ctx(), device_keys.span(), values.span(), device_keys.span(), values.span()), 30'000);
}

TEST_P(DistinctByKey, TakesNansAsOneKeyAndZerosAsAnother) {
  const raw_array keys =
      raw_of({-0.0F, std::bit_cast<float>(0xffc0'0001), 0.0F, std::numeric_limits<float>::quiet_NaN(), 1.0F});
  const guarded_array device_keys(ctx(), keys);
  const guarded_array values(ctx(), raw_of({0, 1, 2, 3, 4}));
  EXPECT_EQ(distinct_by_key(ctx(), device_keys.span(), values.span()), 3);
  device_keys.expect_start(ctx(), keys.rows({0, 1, 4}), "keys");
}

TEST_P(DistinctByKey, OfEveryTypeOnSpansOffsetByOne) {
  for (const raw_type type : every_number_type()) {
    expect_first_pairs(ctx(), keys_of_ids(type, random_ids(3000, 200)), 4, 1);
  }
}

TEST_P(DistinctByKey, CarriesValuesOfAnySize) {
  for (const std::uint32_t width : {1, 2, 3, 12, 16, 24}) {
    expect_first_pairs(ctx(), keys_of_ids(int64, random_ids(3000, 1000)), width, 1);
  }
}

TEST_P(DistinctByKey, AtSmallSizes) {
  for (const std::int64_t size : {0, 1, 33, 1024, 1025, 4097}) {
    expect_first_pairs(ctx(), keys_of_ids(int64, random_ids(size, size)));
  }
}

TEST_P(DistinctByKey, KeepsKeysApartWhoseHashesAreEqual) {
  tune({.constant_hash = true});
  expect_first_pairs(ctx(), keys_of_ids(raw_type_of<uint128>(), random_ids(300, 100)));
}

TEST_P(DistinctByKey, LeavesItsInputIntactWhenMemoryRunsOut) { expect_input_intact_without_memory(ctx(), 3000); }

// Naming a strategy sends few pairs along the route of many.
WARPKEY_SUITE_PER_STRATEGY(DistinctByKeyWithStrategy);

TEST_P(DistinctByKeyWithStrategy, KeepsFirstPairs) {
  expect_first_pairs(ctx(), shaped_keys(int64, key_shape::reals, 5000));
  expect_first_pairs(ctx(), keys_of_ids(raw_type_of<double>(), random_ids(5000, 300)), 3);
}

WARPKEY_SUITE_PER_BACKEND(LargeDistinctByKey);

TEST_P(LargeDistinctByKey, OnEitherSideOfTheRouteChange) {
  for (const std::int64_t size : {route_change - 1, route_change, route_change + 1}) {
    expect_first_pairs(ctx(), keys_of_ids(uint64, random_ids(size, size * 28 / 100)));
  }
}

TEST_P(LargeDistinctByKey, OfOtherTypesPastTheRouteChange) {
  const numbers ids = random_ids(route_change + 5, 3000);
  expect_first_pairs(ctx(), keys_of_ids(raw_type_of<std::int8_t>(), ids), 3, 1);
  expect_first_pairs(ctx(), keys_of_ids(raw_type_of<float>(), ids), 1, 1);
  expect_first_pairs(ctx(), keys_of_ids(raw_type_of<double>(), ids), 12, 1);
  expect_first_pairs(ctx(), keys_of_ids(raw_type_of<int128>(), ids), 4, 1);
}

TEST_P(LargeDistinctByKey, OfEveryShape) {
  for (const key_shape shape : every_shape) {
    SCOPED_TRACE(to_string(shape));
    expect_first_pairs(ctx(), shaped_keys(int64, shape, 100'003));
  }
}

TEST_P(LargeDistinctByKey, LeavesItsInputIntactWhenMemoryRunsOut) {
  expect_input_intact_without_memory(ctx(), route_change + 1);
}

WARPKEY_SUITE_PER_BACKEND(ReduceByKey);

TEST_P(ReduceByKey, SumsUnsortedKeysInOrderOfFirstAppearance) {
  const guarded_array keys(ctx(), raw_of({9, 2, 9, 5}));
  const guarded_array values(ctx(), raw_of({2'000'000'000, 1, 2'000'000'000, -3}));
  expect_table(ctx(), reduce_by_key(ctx(), keys.span(), values.span(), agg::sum),
               {integers("key", type_id::int32, {9, 2, 5}), integers("value", type_id::int64, {4'000'000'000, 1, -3})});
}

TEST_P(ReduceByKey, ReadsEachTypeAsItself) {
  using enum type_id;
  for (const type_id id :
       {int8, int16, int32, type_id::int64, uint8, uint16, uint32, type_id::uint64, float32, float64}) {
    SCOPED_TRACE(to_string(data_type(id)));
    const test_table input = upload({make_column("key", id, random_ids(500, 40), spread::dense),
                                     make_column("value", id, random_ids(500, 200, 2), spread::dense)});
    const family read_as = family_of(id);
    const number_kind kind = read_as == family::floating         ? number_kind::floating
                             : read_as == family::signed_integer ? number_kind::signed_integer
                                                                 : number_kind::unsigned_integer;
    const auto array = [&](const char* name) {
      return input_array(input.view()[name].data, 500, byte_width(id), kind);
    };

    const grouping groups = group_rows(input.host(), {"key"});
    for (const agg function : {agg::sum, agg::min}) {
      host_column expected{"value", result_type(function, id)};
      for (const numbers& rows : groups.rows) {
        expected.cells.push_back(aggregate(function, input.host().back(), rows).value);
      }
      expect_table(ctx(), reduce_by_key(ctx(), array("key"), array("value"), function),
                   {rows_of(input.host().front(), kept_rows(groups, keep::first)), expected});
    }
  }
}

TEST_P(ReduceByKey, OfNothingIsEmpty) {
  expect_table(ctx(), reduce_by_key(ctx(), std::span<const int>{}, std::span<const float>{}, agg::mean),
               {integers("key", type_id::int32, {}), doubles("value", {})});
}

}  // namespace
}  // namespace warpkey::test
