// Sets, maps and key indexes: their edges, their errors, and faults that other hash tables have had.

#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "container_fixture.hpp"
#include "support/counting_allocator.hpp"

namespace warpkey::test {
namespace {

using std::int32_t;
using std::int64_t;
using map64 = hash_map<int64_t, int64_t>;

class container_test : public backend_test {
 protected:
  device_vector<int64_t> of(const numbers& items) { return {ctx(), items}; }

  template <class Map>
  numbers values_of(const Map& map, const numbers& keys) {
    const device_vector<int64_t> both = of(keys);
    map.find(both, both, -99);
    return both.read();
  }

  template <class T, class Operator>
  void expect_applied(int64_t rows, int64_t keys, Operator op, int64_t capacity = 12'000) {
    const numbers ids = random_ids(rows, keys);
    const std::vector<T> values = random_numbers<T>(rows);
    std::unordered_map<int64_t, T> expected;
    hash_map<int64_t, T> map(ctx(), {.capacity = capacity});
    for (int round = 0; round < 2; ++round) {
      for (int64_t row = 0; row < rows; ++row) {
        const auto [item, is_new] = expected.emplace(ids[row], values[row]);
        if (!is_new) item->second = apply<T>(op, item->second, values[row]);
      }
      map.insert_or_apply(of(ids), device_vector<T>(ctx(), values), op);
    }
    const device_vector<T> found(ctx(), ids.size());
    map.find(of(ids), found, T{});
    const std::vector<T> totals = found.read();
    for (int64_t row = 0; row < rows; ++row) ASSERT_EQ(totals[row], expected[ids[row]]);
    EXPECT_EQ(map.size(), std::ssize(expected));
  }
};

const auto every_path = testing::ValuesIn(container_paths());
using HashTable = container_test;
using LargeHashTable = container_test;
using KeyIndex = container_test;
INSTANTIATE_TEST_SUITE_P(, HashTable, every_path, target_name);
INSTANTIATE_TEST_SUITE_P(, LargeHashTable, every_path, target_name);
INSTANTIATE_TEST_SUITE_P(, KeyIndex, testing::ValuesIn(targets({strategy::automatic})), target_name);

TEST_P(HashTable, DoesNotInsertAKeyAgainInAnErasedSlot) {
  tune({.constant_hash = true});
  hash_set<int64_t> set(ctx(), {.capacity = 100});
  for (const int64_t key : {10, 11, 12, 13, 14, 20}) set.insert(of({key}));
  set.erase(of({10, 11, 12, 13, 14}));
  set.insert(of({20}));
  EXPECT_EQ(set.size(), 1);
}

TEST_P(HashTable, ReservesNoKeyOrValue) {
  const numbers keys{-1, 0, 1, 2, 3, INT64_MIN, INT64_MAX};
  map64 map(ctx(), {.capacity = 10'000});
  for (int round = 0; round < 2; ++round) map.insert_or_apply(of(keys), of(numbers(7, -1)), plus{});
  EXPECT_EQ(values_of(map, keys), numbers(7, -2));
  EXPECT_EQ(map.size(), 7);
  for (int64_t round = 0; round < 6; ++round) {
    map.erase(of(keys));
    map.insert(of(keys), of(numbers(7, round)));
    EXPECT_EQ(values_of(map, keys), numbers(7, round));
  }
}

TEST_P(HashTable, FindsNothingInATableThatIsFullOrHasNoCapacity) {
  map64 none(ctx(), {.is_fixed = true});
  EXPECT_EQ(values_of(none, {0, 5}), (numbers{-99, -99}));
  expect_error(is<table_full>, [&] { none.insert(of({0, 5}), of({1, 2})); },
               {"full", "capacity of 0", "2 of the rows"});
  map64 full(ctx(), {.capacity = 3, .is_fixed = true, .max_load = 0.95});
  expect_error(is<table_full>, [&] { full.insert(of({7, 8, 7, 9, 10, 8}), of(sequence(6))); }, {"1 of the rows"});
  EXPECT_EQ(values_of(full, {7, 8, 9, 10}), (numbers{0, 1, 3, -99}));
}

TEST_P(HashTable, TreatsFloatKeysAsOtherOperatorsDo) {
  hash_map<double, int64_t> map(ctx(), {.capacity = 10'000});
  map.insert(device_vector<double>(ctx(), {-0.0, -not_a_number, 0.0, not_a_number, 1.5}), of(sequence(5)));
  const device_vector<int64_t> found(ctx(), 3);
  map.find(device_vector<double>(ctx(), {0.0, std::nan("7"), 1.5}), found, -1);
  EXPECT_EQ(found.read(), (numbers{0, 1, 4}));
  EXPECT_EQ(map.size(), 3);
}

TEST_P(HashTable, AppliesEachBuiltInOperator) {
  for (const int64_t keys : {3, 5000}) {
    expect_applied<int64_t>(6000, keys, plus{});
    expect_applied<int64_t>(6000, keys, minimum{});
    expect_applied<std::uint32_t>(6000, keys, maximum{});
    expect_applied<int32_t>(6000, keys, maximum{});
    expect_applied<float>(6000, keys, plus{});
    expect_applied<float>(6000, keys, minimum{});
    expect_applied<double>(6000, keys, maximum{});
  }
}

// A batch that is longer than a part and has few keys is grouped first.
TEST_P(HashTable, WrapsSumsAroundWhicheverWayItTakesABatch) {
  tune({.chunk_rows = 100});
  for (const int64_t capacity : {0, 10'000}) {
    map64 wide(ctx(), {.capacity = capacity});
    wide.insert_or_apply(of(numbers(1001, 5)), of(numbers(1001, INT64_MIN + 1)), plus{});
    EXPECT_EQ(values_of(wide, {5}), numbers{INT64_MIN + 1001});
    expect_applied<int32_t>(3000, 7, plus{}, capacity);
    expect_applied<float>(3000, 7, plus{}, capacity);
    expect_applied<double>(3000, 7, minimum{}, capacity);
    expect_applied<std::uint64_t>(3000, 7, maximum{}, capacity);
  }
}

TEST_P(HashTable, TakesNanAsTheGreatestValue) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const device_vector<float> values(ctx(), {1, -nan, -5, -nan, -2, nan});
  const device_vector<float> found(ctx(), 2);
  hash_map<int64_t, float> map(ctx(), {.capacity = 10'000});
  map.insert_or_apply(of({1, 1, 1, 2, 2, 2}), values, maximum{});
  map.find(of({1, 2}), found, 0);
  EXPECT_TRUE(std::isnan(found.read()[0]) && std::isnan(found.read()[1]));
  map.insert_or_apply(of({1, 1, 1, 2, 2, 2}), values, minimum{});
  map.find(of({1, 2}), found, 0);
  EXPECT_EQ(found.read(), (std::vector<float>{-5, -2}));
}

TEST_P(HashTable, KeepsItsCapacityThroughLongChurn) {
  hash_set<int64_t> set(ctx(), {.capacity = 1000});
  numbers window = sequence(500);
  for (int round = 0; round < 60; ++round) {
    const device_vector<int64_t> old = of(window);
    for (int64_t& key : window) key += 500;
    set.insert(of(window));
    set.erase(old);
    ASSERT_EQ(set.count(old), 0);
    ASSERT_EQ(set.count(of(window)), 500);
  }
  EXPECT_EQ(set.capacity(), 1000);
}

TEST_P(HashTable, StaysWholeWhenMemoryRunsOut) {
  const auto memory = std::make_shared<counting_allocator>(ctx().location());
  const numbers keys = sequence(20'000);
  numbers before(keys.size(), -99);
  std::iota(before.begin(), before.begin() + 5000, 0);
  const device_vector<int64_t> device_keys = of(keys);
  const std::span<const int64_t> all = device_keys;
  for (const int64_t capacity : {0, 25'000}) {
    for (int64_t successes = 0;; ++successes) {
      memory->fail_after(-1'000'000'000);
      map64 map(make_context(memory), {.capacity = capacity});
      map.insert(all.first(5000), all.first(5000));
      memory->fail_after(successes);
      try {
        map.insert(all, all);
        ASSERT_FALSE(memory->has_failed());
        ASSERT_EQ(values_of(map, keys), keys);
        break;
      } catch (const out_of_memory&) {
        ASSERT_EQ(map.size(), 5000);
        ASSERT_EQ(values_of(map, keys), before);
      }
    }
  }
  EXPECT_EQ(memory->live_bytes(), 0);
}

TEST_P(HashTable, RefusesBadArguments) {
  map64 map(ctx());
  const device_vector<int64_t> three = of({1, 2, 3});
  const std::span<int64_t> keys = three;
  map.insert(keys, keys);
  expect_error(is<invalid_argument>, [&] { map.insert(keys, keys.first(2)); }, {"values", "3"});
  expect_error(is<invalid_argument>, [&] { map.find(keys.first(2), keys.last(2), 0); }, {"values", "overlap"});
  expect_error(is<invalid_argument>, [&] { map.rehash(2); }, {"capacity", "3"});
  expect_error(is<invalid_argument>, [&] { map.reserve(-1); }, {"capacity", "negative"});
  expect_error(is<limit_error>, [&] { map.reserve(INT64_MAX); }, {"slots"});
  expect_error(is<invalid_argument>, [&] { return map64(ctx(), {.max_load = 1}); }, {"max_load"});
  if (on_gpu()) expect_error(is<invalid_argument>, [&] { map.erase(numbers{1}); }, {"keys", "memory"});
  EXPECT_EQ(values_of(map, {1, 2, 3}), (numbers{1, 2, 3}));
}

TEST_P(LargeHashTable, LosesNoIncrementOfANewKey) {
  numbers keys = sequence(1'000'000);
  for (int64_t& key : keys) key %= 1000;
  for (const int64_t capacity : {0, 1'000'000}) {
    map64 map(ctx(), {.capacity = capacity});
    map.insert_or_apply(of(keys), of(numbers(keys.size(), 1)), plus{});
    EXPECT_EQ(values_of(map, sequence(1000)), numbers(1000, 1000));
  }
}

TEST_P(LargeHashTable, OrdersTheRowsOfAKeyThatHasHalfOfThem) {
  constexpr int64_t rows = 1'500'000;
  numbers keys = sequence(rows);
  for (int64_t row = 3; row < rows; row += 2) keys[row] = -5;
  map64 map(ctx(), {.capacity = 2 * rows});
  map.insert(of(keys), of(sequence(rows)));
  EXPECT_EQ(map.last_plan().used,
            on_gpu() && GetParam().first_strategy != strategy::global ? strategy::partitioned : strategy::global);
  EXPECT_EQ(values_of(map, {-5, 0, 1, 1000, 1001}), (numbers{3, 0, 1, 1000, -99}));
  map.insert_or_assign(of(keys), of(sequence(rows)));
  EXPECT_EQ(values_of(map, {-5, 1000}), (numbers{rows - 1, 1000}));
  EXPECT_EQ(map.size(), (rows / 2) + 2);
}

// So few that a GPU's sample misses them, and they go to a vote.
TEST_P(LargeHashTable, OrdersTheRowsOfRareRepeats) {
  constexpr int64_t rows = 2'000'000;
  numbers keys = sequence(rows);
  const numbers repeated{0, 2, 77, 1'000'000};
  for (int64_t at = 0; at < 4; ++at) keys[1'500'000 + at] = keys[1'600'000 + at] = repeated[at];
  map64 map(ctx(), {.capacity = 4 * rows});
  map.insert(of({77}), of({-1}));
  map.insert(of(keys), of(sequence(rows)));
  EXPECT_EQ(values_of(map, repeated), (numbers{0, 2, -1, 1'000'000}));
  map.insert_or_assign(of(keys), of(sequence(rows)));
  EXPECT_EQ(values_of(map, repeated), (numbers{1'600'000, 1'600'001, 1'600'002, 1'600'003}));
  map.clear();
  map.insert(of(keys), of(sequence(rows)));
  EXPECT_EQ(values_of(map, keys), keys);
}

TEST_P(LargeHashTable, GrowsWithTheKeysAndNotTheRows) {
  for (const int64_t keys : {100, 400'000}) {
    hash_set<int64_t> set(ctx());
    numbers ids = sequence(2'500'000);
    for (int64_t& id : ids) id = (id % keys) << 32;
    set.insert(of(ids));
    EXPECT_EQ(set.size(), keys);
    EXPECT_LE(set.capacity(), 2 * keys);
  }
}

// 16 KB of shared memory has room for a histogram of fewer pieces than this table has segments.
TEST_P(LargeHashTable, FillsMoreSegmentsThanOnePartitionHasPieces) {
  tune({.local_memory_bytes = 16'000});
  hash_map<int32_t, int32_t> map(ctx(), {.capacity = 3'000'000, .max_load = 0.1});
  const device_vector<int32_t> keys(ctx(), elements_of<int32_t>(sequence(100'000)));
  const device_vector<int32_t> found(ctx(), 100'000);
  map.insert(keys, keys);
  map.find(keys, found, 77);
  EXPECT_EQ(found.read(), keys.read());
}

TEST_P(LargeHashTable, HasMoreThanFourBillionSlots) {
  if (!on_gpu() || std::getenv("WARPKEY_TEST_HUGE") == nullptr)
    GTEST_SKIP() << "needs a GPU with 20 GB, and WARPKEY_TEST_HUGE=1";
  hash_set<int32_t> set(ctx(), {.capacity = 440'000'000, .max_load = 0.1});
  const device_vector<int32_t> keys(ctx(), elements_of<int32_t>(sequence(300'000)));
  set.insert(keys);
  EXPECT_EQ(set.count(keys), 300'000);
  EXPECT_EQ(set.count(set.retrieve_all().span()), 300'000);
}

TEST_P(KeyIndex, NumbersKeysByFirstAppearanceAcrossBatches) {
  for (const int64_t part : {int64_t{INT32_MAX}, int64_t{1000}}) {
    tune({.chunk_rows = part});
    key_index<int128> index(ctx());
    std::unordered_map<int64_t, int64_t> known;
    numbers in_order;
    for (const int64_t rows : {0, 10, 5000, 70'000, 300}) {
      const numbers ids = random_ids(rows, 20'000);
      numbers expected;
      flags is_new;
      for (const int64_t id : ids) {
        is_new.push_back(known.emplace(id, known.size()).second);
        if (is_new.back() != 0) in_order.push_back(id);
        expected.push_back(known[id]);
      }
      const device_vector<int128> keys(ctx(), elements_of<int128>(ids));
      const device_vector<int64_t> given(ctx(), ids.size());
      const device_flags flagged(ctx(), ids.size());
      EXPECT_EQ(index.get_or_add(keys, given, flagged.bools()), std::ranges::count(is_new, 1));
      EXPECT_EQ(given.read(), expected);
      EXPECT_EQ(flagged.read(), is_new);
      EXPECT_EQ(index.get_or_add(keys, given), 0);
      EXPECT_EQ(given.read(), expected);
    }
    EXPECT_TRUE(download(ctx(), index.keys().span()) == elements_of<int128>(in_order));
  }
}

TEST_P(KeyIndex, KeepsWhatFitsAFixedCapacity) {
  key_index<int64_t> index(ctx(), {.capacity = 2, .is_fixed = true});
  const device_vector<int64_t> given(ctx(), 5);
  expect_error(is<table_full>, [&] { index.get_or_add(of({9, 4, 6, 9, 6}), given); }, {"2 of the rows"});
  EXPECT_EQ(given.read(), (numbers{0, 1, -1, 0, -1}));
  EXPECT_EQ(values_of(index, {4, 6}), (numbers{1, -99}));
  index.clear();
  EXPECT_EQ(index.get_or_add(of({6, 6, 6, 6, 6}), given), 1);
  EXPECT_EQ(given.read(), numbers(5, 0));
}

}  // namespace
}  // namespace warpkey::test
