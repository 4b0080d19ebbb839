// Reductions and searches.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "array_fixture.hpp"

namespace warpkey::test {
namespace {

using std::int64_t;
using std::uint64_t;

WARPKEY_SUITE_PER_BACKEND(Reduce);
WARPKEY_SUITE_PER_BACKEND(Search);
WARPKEY_SUITE_PER_BACKEND(LargeReduce);

template <class T>
void expect_reduce(context& ctx, operation op, int64_t size, int64_t offset) {
  const std::vector<T> items = operands_for<T>(op, size);
  const T init = op == operation::bit_and ? T(-2) : T(1);
  const T expected = std::accumulate(items.begin(), items.end(), init, [&](T a, T b) { return apply(op, a, b); });
  EXPECT_TRUE(reduce(ctx, typed_array(ctx, items, offset).items(), init, op) == expected) << static_cast<int>(op);
}

template <class T>
void expect_statistics(context& ctx, int64_t size, int64_t offset) {
  std::vector<T> items = random_numbers<T>(size);
  // Keeps totals in range.
  if constexpr (sizeof(T) >= 8 && !std::is_floating_point_v<T>) {
    for (T& item : items) item >>= 26;
  }
  const typed_array values(ctx, items, offset);
  EXPECT_TRUE(sum(ctx, values.items()) == std::accumulate(items.begin(), items.end(), sum_type<T>{}));
  if (size == 0) return;
  const T bound = items[size * 2 / 3];
  EXPECT_EQ(argmin(ctx, values.items()), std::min_element(items.begin(), items.end()) - items.begin());
  EXPECT_TRUE(max(ctx, values.items()) == *std::max_element(items.begin(), items.end()));
  EXPECT_EQ(count_if(ctx, values.items(), less_than(bound)),
            std::count_if(items.begin(), items.end(), [&](T item) { return item < bound; }));
  EXPECT_EQ(find_if(ctx, values.items(), equal_to(bound)),
            std::find(items.begin(), items.end(), bound) - items.begin());
}

TEST_P(LargeReduce, MatchesTheStandardLibraryAroundEveryBoundary) {
  for_each_number_type([&]<class T>(T /*zero*/) {
    for_each_boundary(sizeof(T), [&](int64_t size, int64_t offset) {
      expect_reduce<T>(ctx(), operation::plus, size, offset);
      expect_statistics<T>(ctx(), size, offset);
    });
  });
}

TEST_P(LargeReduce, TakesSeveralRoundsOfTheGrid) {
  expect_statistics<std::int32_t>(ctx(), 15'000'001, 1);
  expect_statistics<double>(ctx(), 7'000'003, 0);
}

TEST_P(LargeReduce, FindsTheFirstOfScatteredMatches) {
  constexpr int64_t size = 12'000'000;
  for (const int64_t first : {int64_t{0}, int64_t{1'000'003}, int64_t{5'000'001}, size - 1, size}) {
    std::vector<std::int32_t> items(size);
    for (int64_t at = first; at < size; at += 700'001) items[at] = 1;
    EXPECT_EQ(find_if(ctx(), typed_array(ctx(), items).items(), greater_than(0)), first);
  }
}

TEST_P(Reduce, HasEveryOperationForEveryType) {
  for_each_number_type([&]<class T>(T /*zero*/) {
    for (const operation op : operations_of<T>()) expect_reduce<T>(ctx(), op, 40'001, 1);
    expect_statistics<T>(ctx(), 40'001, 3);
  });
}

TEST_P(Reduce, AccumulatesInTheTypeOfInit) {
  const typed_array<std::int16_t> values(ctx(), {30000, 30000, -1});
  static_assert(std::is_same_v<decltype(reduce(ctx(), values.items(), std::int16_t{0})), std::int16_t>);
  EXPECT_EQ(reduce(ctx(), values.items(), std::int16_t{0}), -5537);
  EXPECT_EQ(reduce(ctx(), values.items(), std::uint8_t{0}), 59999 % 256);
  EXPECT_EQ(reduce(ctx(), values.items(), 0.5), 59999.5);
  EXPECT_EQ(reduce(ctx(), values.items(), int64_t{7}, minimum{}), -1);
  EXPECT_EQ(reduce(ctx(), values.items(), std::uint16_t{0}, maximum{}), 65535);
  for_each_number_type([&]<class T>(T /*zero*/) {
    const std::vector<T> items = random_numbers<T>(9001);
    const typed_array wide(ctx(), items, 1);
    const auto least = static_cast<double>(*std::min_element(items.begin(), items.end()));
    EXPECT_EQ(reduce(ctx(), wide.items(), infinity, minimum{}), least);
    if constexpr (!std::is_floating_point_v<T>) {
      // NOLINTNEXTLINE(bugprone-fold-init-type): the wrap-around is under test
      EXPECT_TRUE(reduce(ctx(), wide.items(), uint128{0}) == std::accumulate(items.begin(), items.end(), uint128{0}));
    }
  });
}

TEST_P(Reduce, SumsPastTheElementsType) {
  EXPECT_EQ(sum(ctx(), typed_array<std::int32_t>(ctx(), {2'000'000'000, 2'000'000'000}).items()), 4'000'000'000);
  EXPECT_EQ(sum(ctx(), typed_array<float>(ctx(), {0x1p24F, 1, 1, 1}).items()), 0x1p24 + 3);
  EXPECT_EQ(sum(ctx(), typed_array(ctx(), std::vector<std::uint16_t>(70'000, 65535)).items()), 70'000ULL * 65535);
}

template <class T>
void expect_overflow_by_true_total(context& ctx, T lowest) {
  const T highest = ~lowest;
  const auto total = [&](const std::vector<T>& items) { return sum(ctx, typed_array(ctx, items).items()); };
  EXPECT_TRUE(total({highest - 1, 1}) == highest);
  expect_error(is<overflow_error>, [&] { total({highest, 1}); }, {"values", "overflows"});
  expect_error(is<overflow_error>, [&] { total(std::vector<T>(40'000, highest)); }, {"overflows"});
  if (lowest == 0) return;
  EXPECT_TRUE(total({lowest + 1, T(-1)}) == lowest);
  expect_error(is<overflow_error>, [&] { total({lowest, T(-1)}); }, {"overflows"});
  std::vector<T> there_and_back(80'000, highest);
  std::fill_n(there_and_back.begin(), 40'000, lowest);
  EXPECT_TRUE(total(there_and_back) == T(-40'000));
}

TEST_P(Reduce, JudgesOverflowOnTheTrueTotal) {
  expect_overflow_by_true_total<int64_t>(ctx(), INT64_MIN);
  expect_overflow_by_true_total<uint64_t>(ctx(), 0);
  expect_overflow_by_true_total(ctx(), static_cast<int128>(uint128{1} << 127));
  expect_overflow_by_true_total<uint128>(ctx(), 0);
}

TEST_P(Reduce, OrdersFloatsAsKeys) {
  const typed_array<double> values(ctx(), {3, 0.0, -not_a_number, infinity, -0.0, not_a_number});
  EXPECT_EQ(argmin(ctx(), values.items()), 1);
  EXPECT_EQ(argmax(ctx(), values.items()), 2);
  EXPECT_FALSE(std::signbit(min(ctx(), values.items())));
  EXPECT_TRUE(std::isnan(max(ctx(), values.items())));
  EXPECT_TRUE(std::isnan(reduce(ctx(), values.items(), 0.0, maximum{})));
  EXPECT_EQ(reduce(ctx(), values.items(), not_a_number, minimum{}), 0);
  EXPECT_EQ(count_if(ctx(), values.items(), equal_to(not_a_number)), 2);
  EXPECT_EQ(count_if(ctx(), values.items(), equal_to(0)), 2);
  EXPECT_EQ(count_if(ctx(), values.items(), greater_than(infinity)), 0);
}

TEST_P(Reduce, RepeatsBitForBitWhateverTheAddress) {
  std::vector<float> items(300'000);
  for (std::size_t at = 0; at < items.size(); ++at) items[at] = std::sin(static_cast<float>(at)) * 1e4F;
  const float first = reduce(ctx(), typed_array(ctx(), items).items(), 0.0F);
  const device_value<float> result(ctx());
  for (int64_t offset = 0; offset < 4; ++offset) {
    reduce_async(ctx(), typed_array(ctx(), items, offset).items(), 0.0F, plus{}, result.address());
    EXPECT_EQ(std::bit_cast<std::uint32_t>(result.read()), std::bit_cast<std::uint32_t>(first));
  }
}

TEST_P(Reduce, LeavesResultsOnTheDevice) {
  const typed_array<int64_t> values(ctx(), {4, INT64_MAX, -2, INT64_MAX, -2});
  const device_value<int64_t> number(ctx());
  const device_value<bool> overflowed(ctx());
  sum_async(ctx(), values.items(), number.address(), overflowed.address());
  EXPECT_TRUE(overflowed.read());
  sum_async(ctx(), values.items().subspan(2), number.address(), overflowed.address());
  EXPECT_FALSE(overflowed.read());
  EXPECT_EQ(number.read(), INT64_MAX - 4);
  min_async(ctx(), values.items(), number.address());
  EXPECT_EQ(number.read(), -2);
  max_async(ctx(), values.items(), number.address());
  EXPECT_EQ(number.read(), INT64_MAX);
  argmin_async(ctx(), values.items(), number.address());
  EXPECT_EQ(number.read(), 2);
  argmax_async(ctx(), values.items(), number.address());
  EXPECT_EQ(number.read(), 1);
  count_if_async(ctx(), values.items(), at_least(4), number.address());
  EXPECT_EQ(number.read(), 3);
  find_if_async(ctx(), values.items(), less_than(0), number.address());
  EXPECT_EQ(number.read(), 2);
}

TEST_P(Reduce, RefusesBadArguments) {
  const typed_array<float> floats(ctx(), {1, 2});
  const typed_array<int64_t> integers(ctx(), {1, 2});
  const guarded_array others(ctx(), raw_values(3, 2));
  expect_error(is<invalid_argument>, [&] { argmin(ctx(), std::span<int>()); }, {"values", "empty"});
  expect_error(is<type_error>, [&] { reduce(ctx(), floats.items(), 0); }, {"init"});
  expect_error(is<type_error>, [&] { reduce(ctx(), floats.items(), 0.0F, bit_or{}); }, {"op"});
  expect_error(is<type_error>, [&] { sum(ctx(), others.span()); }, {"values"});
  expect_error(is<type_error>, [&] { min_async(ctx(), floats.span(), integers.slice(0, 1)); }, {"least"});
  expect_error(is<invalid_argument>, [&] { argmin_async(ctx(), floats.span(), nullptr); }, {"position"});
  expect_error(is<invalid_argument>, [&] { argmin_async(ctx(), integers.span(), integers.data<int64_t>()); },
               {"overlap"});
  if (!on_gpu()) return;
  std::vector<int> on_host{1, 2};
  expect_error(is<invalid_argument>, [&] { sum(ctx(), std::span(on_host)); }, {"values", "memory"});
}

TEST_P(Search, AnswersInBothForms) {
  const typed_array<int> values(ctx(), {1, 2, 3});
  const device_value<bool> answer(ctx());
  for (const std::size_t size : {0, 3}) {
    for (const int bound : {1, 2, 4}) {
      const std::span<int> items = values.items().first(size);
      const bool all = size == 0 || bound == 4;
      const bool any = size != 0 && bound != 1;
      EXPECT_EQ(all_of(ctx(), items, less_than(bound)), all);
      EXPECT_EQ(any_of(ctx(), items, less_than(bound)), any);
      EXPECT_EQ(none_of(ctx(), items, less_than(bound)), !any);
      all_of_async(ctx(), items, less_than(bound), answer.address());
      EXPECT_EQ(answer.read(), all);
      any_of_async(ctx(), items, less_than(bound), answer.address());
      EXPECT_EQ(answer.read(), any);
      none_of_async(ctx(), items, less_than(bound), answer.address());
      EXPECT_EQ(answer.read(), !any);
    }
  }
}

// Long enough that a GPU's warps take several segments each.
TEST_P(Search, FindsTheFirstOfSeveralLateMatches) {
  std::vector<int> items(20'000'001);
  const numbers positions{20'000'000, 15'000'003, 7'000'000, 6'000'000, 5};
  for (int rank = 0; rank < std::ssize(positions); ++rank) items[positions[rank]] = rank + 1;
  const typed_array values(ctx(), items, 1);
  for (int rank = 0; rank < std::ssize(positions); ++rank) {
    EXPECT_EQ(find_if(ctx(), values.items(), equal_to(rank + 1)), positions[rank]);
    EXPECT_EQ(find_if(ctx(), values.items().subspan(6), at_least(rank + 1)), rank < 4 ? positions[3] - 6 : 19'999'995);
  }
}

TEST_P(Search, ComparesByExactValue) {
  const auto counts = [&](const guarded_array& values, scalar bound) {
    numbers all;
    for (const auto make : {less_than, at_most, equal_to, not_equal_to, at_least, greater_than}) {
      all.push_back(count_if(ctx(), values.span(), make(bound)));
    }
    return all;
  };
  const numbers all_below{3, 3, 0, 3, 0, 0};
  const numbers one_below{1, 1, 0, 3, 2, 2};
  const numbers two_below{2, 2, 0, 3, 1, 1};
  const typed_array<std::uint8_t> bytes(ctx(), {0, 7, 255});
  EXPECT_EQ(counts(bytes, 7), (numbers{1, 2, 1, 2, 2, 1}));
  EXPECT_EQ(counts(bytes, -1), (numbers{0, 0, 0, 3, 3, 3}));
  EXPECT_EQ(counts(bytes, 256), all_below);
  EXPECT_EQ(counts(bytes, not_a_number), (numbers{0, 0, 0, 3, 0, 0}));
  EXPECT_EQ(counts(bytes, 6.5), one_below);
  const typed_array<int64_t> longs(ctx(), {-3, -2, INT64_MAX});
  EXPECT_EQ(counts(longs, -2.5), one_below);
  EXPECT_EQ(counts(longs, 0x1p63), all_below);
  EXPECT_EQ(counts(longs, UINT64_MAX), all_below);
  const typed_array<float> floats(ctx(), {0.1F, 0x1p24F, std::numeric_limits<float>::infinity()});
  EXPECT_EQ(counts(floats, 0.1), (numbers{0, 0, 0, 3, 3, 3}));
  EXPECT_EQ(counts(floats, (1 << 24) + 1), two_below);
  EXPECT_EQ(counts(floats, 1e300), two_below);
  const typed_array<double> with_nans(ctx(), {1, not_a_number, 7, -not_a_number, infinity});
  EXPECT_EQ(counts(with_nans, 5), (numbers{1, 1, 0, 5, 2, 2}));
  EXPECT_EQ(counts(with_nans, infinity), (numbers{2, 3, 1, 4, 1, 0}));
  EXPECT_EQ(counts(with_nans, not_a_number), (numbers{0, 0, 2, 3, 0, 0}));
}

}  // namespace
}  // namespace warpkey::test
