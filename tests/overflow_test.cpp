// Exact sums fail when, and only when, the true total does not fit.

#include <cstdint>
#include <optional>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

constexpr data_type widest_decimal = data_type::decimal(type_id::decimal128, 38, 0);
constexpr int128 ten_to_19 = 10'000'000'000'000'000'000U;
constexpr int128 largest_decimal = (ten_to_19 * ten_to_19) - 1;

class overflow_test : public backend_test {
 protected:
  void expect_sum(const data_type& type, std::initializer_list<std::optional<int128>> values, int128 total) {
    expect_table(ctx(), sum(integers("price", type, values)).view().select({"total"}),
                 {integers("total", type, {total})});
  }

  void expect_overflow(const data_type& type, std::initializer_list<std::optional<int128>> values) {
    expect_error(is<overflow_error>, [&] { sum(integers("price", type, values)); }, {"price"});
  }

 private:
  table sum(const host_column& values) {
    const test_table input = upload({make_column("k", type_id::int32, numbers(values.cells.size(), 0)), values});
    return group_by(ctx(), input.view(), {"k"}, {{"total", "price", agg::sum}});
  }
};

using Overflow = overflow_test;
INSTANTIATE_TEST_SUITE_P(, Overflow, testing::ValuesIn(every_forced_strategy()), target_name);

TEST_P(Overflow, OfSignedSums) {
  expect_sum(type_id::int64, {INT64_MAX, INT64_MAX, INT64_MIN, 1}, INT64_MAX);
  expect_sum(type_id::int64, {INT64_MIN, INT64_MIN, INT64_MAX, 1}, INT64_MIN);
  expect_overflow(type_id::int64, {INT64_MAX, 1});
  expect_overflow(type_id::duration, {INT64_MIN, -1});
  // This total wraps all the way round to 0.
  expect_overflow(type_id::int64, {INT64_MAX, INT64_MAX, 2});
}

TEST_P(Overflow, OfUnsignedSums) {
  expect_sum(type_id::uint64, {UINT64_MAX - 1, {}, 1}, UINT64_MAX);
  expect_overflow(type_id::uint64, {UINT64_MAX, 1});
}

TEST_P(Overflow, OfDecimalSums) {
  constexpr int128 most = largest_decimal;
  expect_sum(widest_decimal, {most, most, most, -most, -most}, most);
  expect_sum(widest_decimal, {1 - most, -1}, -most);
  expect_overflow(widest_decimal, {most, 1});
  expect_overflow(widest_decimal, {-most, -1});
  // This total wraps round 128 bits to a value that would fit.
  expect_overflow(widest_decimal, {most, most, most});
}

TEST_P(Overflow, IsNotJudgedChunkByChunk) {
  tune({.chunk_rows = 2});
  expect_sum(type_id::int64, {INT64_MAX, INT64_MAX, INT64_MIN, INT64_MIN}, -2);
  expect_sum(widest_decimal, {largest_decimal, largest_decimal, -largest_decimal}, largest_decimal);
  expect_overflow(type_id::int64, {INT64_MAX, 0, 1});
}

}  // namespace
}  // namespace warpkey::test
