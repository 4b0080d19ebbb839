// Arrays past 2^32 elements. They need about 10 GB, so they run only when WARPKEY_TEST_HUGE is set.

#include <cstdint>
#include <cstdlib>
#include <span>
#include <vector>

#include "array_fixture.hpp"

namespace warpkey::test {
namespace {

using std::int64_t;
using std::uint8_t;

WARPKEY_SUITE_PER_BACKEND(HugeArrays);

TEST_P(HugeArrays, CountsAndPositionsPass32Bits) {
  if (std::getenv("WARPKEY_TEST_HUGE") == nullptr) GTEST_SKIP() << "needs 10 GB: set WARPKEY_TEST_HUGE=1";
  constexpr int64_t size = (int64_t{1} << 32) + 100'000;
  const buffer memory = [&] {
    std::vector<uint8_t> items(size, 201);
    items[5] = items[size - 10] = 9;
    items[size - 3] = 7;
    return from_host(ctx(), std::span{items}).release().data;
  }();
  const std::span values(memory.data<uint8_t>(), size);
  const auto at = [&](int64_t position) {
    const auto output = typed_array<uint8_t>::of_size(ctx(), 1);
    gather(ctx(), values, typed_array<int64_t>(ctx(), {position}).span(), output.span());
    return static_cast<uint8_t>(*output.download(ctx()).at(0));
  };

  EXPECT_EQ(sum(ctx(), values), (201ULL * (size - 3)) + 25);
  EXPECT_EQ(argmin(ctx(), values), size - 3);
  EXPECT_EQ(count_if(ctx(), values, equal_to(201)), size - 3);
  EXPECT_EQ(find_if(ctx(), values, less_than(9)), size - 3);

  ASSERT_EQ(copy_if(ctx(), values, values, not_equal_to(9)), size - 2);
  EXPECT_EQ(at(5), 201);
  EXPECT_EQ(at(size - 5), 7);

  // Steps of 201 leave no zero until the 256th, and no equal neighbours.
  const std::span steps = values.first(size - 5);
  inclusive_scan(ctx(), steps, steps);
  EXPECT_EQ(at(size - 6), static_cast<uint8_t>(201 * (size - 5)));
  EXPECT_EQ(unique_consecutive(ctx(), steps, steps), size - 5);
  EXPECT_EQ(copy_if(ctx(), steps, steps, steps), (size - 5) - ((size - 5) / 256));
}

}  // namespace
}  // namespace warpkey::test
