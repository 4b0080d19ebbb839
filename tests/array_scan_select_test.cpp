// Scans, selections and gather.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "array_fixture.hpp"
#include "support/failed_allocations.hpp"

namespace warpkey::test {
namespace {

using std::int64_t;

WARPKEY_SUITE_PER_BACKEND(Scan);
WARPKEY_SUITE_PER_BACKEND(Select);
WARPKEY_SUITE_PER_BACKEND(Gather);
WARPKEY_SUITE_PER_BACKEND(LargeArrays);

/// Inclusive into an array of another alignment, then exclusive in place.
template <class T>
void expect_scans(context& ctx, operation op, int64_t size, int64_t offset) {
  const std::vector<T> items = operands_for<T>(op, size);
  const auto combine = [&](T a, T b) { return apply(op, a, b); };
  const typed_array values(ctx, items, offset);
  const auto output = typed_array<T>::of_size(ctx, size, size % 3);
  std::vector<T> expected(size);
  std::partial_sum(items.begin(), items.end(), expected.begin(), combine);
  inclusive_scan(ctx, values.items(), output.items(), op);
  output.expect_start(ctx, raw_from(expected), "inclusive");
  std::exclusive_scan(items.begin(), items.end(), expected.begin(), T(3), combine);
  exclusive_scan_async(ctx, values.items(), values.items(), 3, op);
  values.expect_start(ctx, raw_from(expected), "exclusive");
}

template <class T>
void expect_copy_if(context& ctx, int64_t size, int64_t offset) {
  const std::vector<T> items = random_numbers<T>(size);
  const T bound = size == 0 ? T{} : items[size / 2];
  std::vector<T> expected;
  std::copy_if(items.begin(), items.end(), std::back_inserter(expected), [&](T item) { return item >= bound; });
  const typed_array values(ctx, items, offset);
  const auto kept = typed_array<T>::of_size(ctx, size, size % 3);
  EXPECT_EQ(copy_if(ctx, values.items(), kept.items(), at_least(bound)), std::ssize(expected));
  kept.expect_start(ctx, raw_from(expected), "apart");
  const device_value<int64_t> count(ctx);
  copy_if_async(ctx, values.items(), values.items(), at_least(bound), count.address());
  EXPECT_EQ(count.read(), std::ssize(expected));
  values.expect_start(ctx, raw_from(expected), "in place");
}

void expect_copy_by_mask(context& ctx, std::uint32_t width, int64_t size, int64_t offset, int percent) {
  std::mt19937 random(size);
  std::vector<std::uint8_t> flags(size);
  numbers rows;
  for (int64_t row = 0; row < size; ++row) {
    if (static_cast<int>(random() % 100) >= percent) continue;
    flags[row] = 1 << (row % 8);
    rows.push_back(row);
  }
  const raw_array items = raw_values(width, size);
  const guarded_array values(ctx, items, offset);
  const typed_array mask(ctx, flags, offset);
  const guarded_array kept(ctx, items.type, size, size % 3);
  EXPECT_EQ(copy_if(ctx, values.span(), mask.items(), kept.span()), std::ssize(rows));
  kept.expect_start(ctx, items.rows(rows), "apart");
  const device_value<int64_t> count(ctx);
  copy_if_async(ctx, values.span(), mask.items(), values.span(), count.address());
  EXPECT_EQ(count.read(), std::ssize(rows));
  values.expect_start(ctx, items.rows(rows), "in place");
}

void expect_runs(context& ctx, raw_type key_type, int64_t size, int64_t offset, int longest) {
  std::mt19937 random(size);
  numbers ids;
  numbers starts;
  numbers lengths;
  while (std::ssize(ids) < size) {
    starts.push_back(std::ssize(ids));
    lengths.push_back(std::min<int64_t>(1 + (random() % longest), size - std::ssize(ids)));
    ids.insert(ids.end(), lengths.back(), std::ssize(starts) % 3);
  }
  const raw_array host_keys = raw_integers(key_type, ids);
  const raw_array host_values = raw_values(size % 2 == 0 ? 8 : 6, size);
  const raw_type length_type = size % 2 == 0 ? raw_type_of<std::int32_t>() : raw_type_of<int64_t>();
  const guarded_array keys(ctx, host_keys, offset);
  const guarded_array values(ctx, host_values, offset);
  const guarded_array kept(ctx, key_type, size, size % 3);
  const guarded_array run_keys(ctx, key_type, size);
  const guarded_array run_lengths(ctx, length_type, size, offset);

  EXPECT_EQ(unique_consecutive(ctx, keys.span(), kept.span()), std::ssize(starts));
  kept.expect_start(ctx, host_keys.rows(starts), "unique");
  EXPECT_EQ(run_length_encode(ctx, keys.span(), run_keys.span(), run_lengths.span()), std::ssize(starts));
  run_keys.expect_start(ctx, host_keys.rows(starts), "keys of runs");
  run_lengths.expect_start(ctx, raw_integers(length_type, lengths), "lengths");
  EXPECT_EQ(unique_consecutive_by_key(ctx, keys.span(), values.span(), keys.span(), values.span()), std::ssize(starts));
  keys.expect_start(ctx, host_keys.rows(starts), "keys in place");
  values.expect_start(ctx, host_values.rows(starts), "values in place");
}

void expect_gather(context& ctx, std::uint32_t width, raw_type index_type, int64_t size, int64_t offset) {
  const raw_array items = raw_values(width, 1000);
  numbers rows(size);
  std::mt19937 random(size);
  for (int64_t& row : rows) row = static_cast<int64_t>(random() % 1000);
  const guarded_array output(ctx, items.type, size, size % 3);
  gather(ctx, guarded_array(ctx, items, offset).span(),
         guarded_array(ctx, raw_integers(index_type, rows), offset).span(), output.span());
  output.expect_start(ctx, items.rows(rows), "gathered");
}

TEST_P(LargeArrays, MatchTheStandardLibraryAroundEveryBoundary) {
  for_each_number_type([&]<class T>(T /*zero*/) {
    for_each_boundary(sizeof(T), [&](int64_t size, int64_t offset) {
      expect_scans<T>(ctx(), operation::plus, size, offset);
      expect_copy_if<T>(ctx(), size, offset);
    });
  });
}

TEST_P(LargeArrays, MoveElementsOfAnyWidthAroundEveryBoundary) {
  for (const std::uint32_t width : {1, 2, 3, 4, 8, 12, 16}) {
    SCOPED_TRACE(width);
    for_each_boundary(width, [&](int64_t size, int64_t offset) {
      expect_copy_by_mask(ctx(), width, size, offset, 50);
      expect_gather(ctx(), width, width == 8 ? raw_type_of<int64_t>() : raw_type_of<std::uint32_t>(), size, offset);
      if (width % 3 != 0) expect_runs(ctx(), {width, number_kind::signed_integer}, size, offset, 4);
    });
  }
}

TEST_P(LargeArrays, WorkInPlaceOverMoreBlocksThanRunAtOnce) {
  expect_scans<std::uint32_t>(ctx(), operation::plus, 10'000'019, 1);
  expect_copy_if<int64_t>(ctx(), 5'000'011, 1);
  expect_runs(ctx(), raw_type_of<int64_t>(), 5'000'012, 0, 2);
}

TEST_P(Scan, HasEveryOperationForEveryType) {
  for_each_number_type([&]<class T>(T /*zero*/) {
    for (const operation op : operations_of<T>()) expect_scans<T>(ctx(), op, 33'001, 1);
  });
}

TEST(ScanOnOneThread, CarriesTotalsAcrossChunks) {
  context alone = context::cpu(1);
  expect_scans<int>(alone, operation::plus, 100'000, 0);
}

TEST_P(Scan, RefusesBadArguments) {
  const typed_array<std::uint8_t> values(ctx(), {1, 2, 3, 4});
  const typed_array<int> wider(ctx(), {1, 2, 3, 4});
  expect_error(is<invalid_argument>, [&] { inclusive_scan(ctx(), values.slice(0, 3), values.slice(1, 3)); },
               {"values", "output", "overlap"});
  expect_error(is<invalid_argument>, [&] { inclusive_scan(ctx(), values.slice(0, 3), values.slice(3, 1)); },
               {"lengths"});
  expect_error(is<type_error>, [&] { inclusive_scan(ctx(), values.span(), wider.span()); }, {"types"});
  expect_error(is<invalid_argument>, [&] { exclusive_scan(ctx(), values.span(), values.span(), 256); }, {"init"});
  values.expect_start(ctx(), raw_of<std::uint8_t>({1, 2, 3, 4}), "values");
}

TEST_P(Select, KeepsMatchesOfEveryType) {
  for_each_number_type([&]<class T>(T /*zero*/) { expect_copy_if<T>(ctx(), 33'001, 1); });
}

TEST_P(Select, KeepsNoneSomeOrAllByMask) {
  for (const std::uint32_t width : {1, 4, 12, 16, 300}) {
    for (const int percent : {0, 3, 100}) expect_copy_by_mask(ctx(), width, width > 16 ? 500 : 33'001, 1, percent);
  }
}

TEST_P(Select, FindsRunsOfAnyLength) {
  for (const int longest : {1, 5, 50'000}) {
    expect_runs(ctx(), raw_type_of<std::uint8_t>(), 70'001, 3, longest);
    expect_runs(ctx(), raw_type_of<int64_t>(), 70'000, 1, longest);
  }
}

TEST_P(Select, ComparesNeighboursAsKeys) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const typed_array<float> keys(ctx(), {-0.0F, 0.0F, -nan, nan, 1, 0.0F});
  const device_value<int64_t> count(ctx());
  unique_consecutive_async(ctx(), keys.items(), keys.items(), count.address());
  EXPECT_EQ(count.read(), 4);
  keys.expect_start(ctx(), raw_of<float>({-0.0F, -nan, 1, 0.0F}), "keys");
}

TEST_P(Select, RefusesBadArguments) {
  const typed_array ints(ctx(), std::vector<int>(12));
  const typed_array bytes(ctx(), std::vector<std::uint8_t>(4));
  const output_array a = ints.slice(0, 4);
  const output_array b = ints.slice(4, 4);
  expect_error(is<invalid_argument>, [&] { copy_if(ctx(), a, ints.slice(1, 4), less_than(1)); }, {"kept", "overlap"});
  expect_error(is<invalid_argument>, [&] { copy_if(ctx(), a, ints.slice(4, 3), less_than(1)); },
               {"kept", "at least 4"});
  expect_error(is<type_error>, [&] { copy_if(ctx(), a, b, a); }, {"mask"});
  expect_error(is<invalid_argument>, [&] { copy_if(ctx(), a, bytes.slice(0, 3), b); }, {"mask", "lengths"});
  expect_error(is<invalid_argument>, [&] { unique_consecutive_by_key(ctx(), a, b, b, a); }, {"overlap"});
  expect_error(is<invalid_argument>, [&] { run_length_encode(ctx(), a, b, b); }, {"lengths", "overlap"});
  expect_error(is<type_error>, [&] { run_length_encode(ctx(), a, b, bytes.span()); }, {"lengths"});
}

TEST_P(Select, SurvivesEachFailedAllocation) {
  const raw_array items = raw_integers(raw_type_of<int>(), numbers(40'000, 5));
  const guarded_array keys(ctx(), items);
  const guarded_array kept(ctx(), items.type, items.size());
  const guarded_array lengths(ctx(), items.type, items.size());
  fail_allocations_in_turn(ctx().location(), {}, [&](context& failing) {
    EXPECT_EQ(run_length_encode(failing, keys.span(), kept.span(), lengths.span()), 1);
  });
}

TEST_P(Gather, TakesAnyWidthAndIndexType) {
  for (const std::uint32_t width : {1, 2, 4, 7, 8, 16, 48}) {
    expect_gather(ctx(), width, raw_type_of<std::int32_t>(), 9001, 1);
    expect_gather(ctx(), width, raw_type_of<std::uint64_t>(), 9001, 0);
  }
}

TEST_P(Gather, ChecksEveryIndex) {
  const typed_array<int> values(ctx(), {7, 8, 9});
  const auto output = typed_array<int>::of_size(ctx(), 40'000);
  const device_value<bool> out_of_range(ctx());
  for (const int64_t bad : {int64_t{3}, int64_t{-1}, int64_t{1} << 32}) {
    numbers rows(40'000, 2);
    rows[35'001] = rows[39'999] = bad;
    const typed_array indices(ctx(), rows);
    expect_error(is<invalid_argument>, [&] { gather(ctx(), values.span(), indices.span(), output.span()); },
                 {"35001", "indices", "out of range"});
    gather_async(ctx(), values.span(), indices.span(), output.span(), out_of_range.address());
    EXPECT_TRUE(out_of_range.read());
    gather_async(ctx(), values.span(), indices.slice(0, 35'001), output.slice(0, 35'001), out_of_range.address());
    EXPECT_FALSE(out_of_range.read());
  }
  const typed_array<int> zeros(ctx(), {0, 0, 0});
  expect_error(is<invalid_argument>, [&] { gather(ctx(), values.span(), zeros.span(), values.span()); }, {"overlap"});
  expect_error(is<invalid_argument>, [&] { gather(ctx(), values.slice(0, 0), zeros.span(), values.span()); },
               {"range"});
}

}  // namespace
}  // namespace warpkey::test
