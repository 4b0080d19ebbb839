// Sorting arrays, against the standard library.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "support/failed_allocations.hpp"
#include "support/raw_keys.hpp"
#include "support/sort_fixture.hpp"

namespace warpkey::test {
namespace {

const raw_type wide = raw_type_of<int128>();

numbers stable_order(const raw_array& keys, direction order) {
  using ranked = std::pair<uint128, std::int64_t>;
  std::vector<ranked> items;
  items.reserve(keys.size());
  for (const uint128 ordinal : ordinals(keys)) {
    items.emplace_back(order == direction::ascending ? ordinal : ~ordinal, std::ssize(items));
  }
  std::ranges::sort(items);
  numbers rows(items.size());
  std::ranges::transform(items, rows.begin(), &ranked::second);
  return rows;
}

/// Keys and their right order, against which each form of sort can be checked.
class sort_case {
 public:
  /// Inputs start `offset` elements past an aligned address, and outputs three times as many.
  sort_case(context& ctx, raw_array keys, direction order = direction::ascending, std::int64_t offset = 0)
      : ctx_(ctx),
        keys_(std::move(keys)),
        order_(order),
        offset_(offset),
        rows_(stable_order(keys_, order)),
        sorted_(keys_.rows(rows_)),
        input_(ctx, keys_, offset),
        trace_(__FILE__, __LINE__,
               std::to_string(keys_.size()) + " of " + to_string(keys_.type) +
                   (order == direction::ascending ? ", ascending" : ", descending")) {}

  void expect_sort() const {
    const guarded_array output = room_for(keys_.type, keys_.size());
    sort(ctx_, input_.span(), output.span(), order_);
    expect_same(output.download(ctx_), sorted_, "sort");
  }

  void expect_sort_in_place() const {
    const guarded_array keys(ctx_, keys_, offset_);
    sort(ctx_, keys.span(), order_);
    expect_same(keys.download(ctx_), sorted_, "sort in place");
  }

  void expect_pairs(std::uint32_t value_width) const {
    const raw_array values = raw_values(value_width, keys_.size());
    const guarded_array input_values(ctx_, values, offset_);
    const guarded_array output_keys = room_for(keys_.type, keys_.size());
    const guarded_array output_values = room_for(values.type, keys_.size());
    sort_pairs(ctx_, input_.span(), input_values.span(), output_keys.span(), output_values.span(), order_);
    expect_same(output_keys.download(ctx_), sorted_, "keys of pairs");
    expect_same(output_values.download(ctx_), values.rows(rows_), "values of pairs");
    expect_same(input_values.download(ctx_), values, "input values");
  }

  void expect_pairs_in_place(std::uint32_t value_width) const {
    const raw_array original = raw_values(value_width, keys_.size());
    const guarded_array keys(ctx_, keys_, offset_);
    const guarded_array values(ctx_, original, offset_);
    sort_pairs(ctx_, keys.span(), values.span(), order_);
    expect_same(keys.download(ctx_), sorted_, "keys of pairs in place");
    expect_same(values.download(ctx_), original.rows(rows_), "values of pairs in place");
  }

  void expect_argsort(raw_type index_type = int32) const {
    const guarded_array indices = room_for(index_type, keys_.size());
    argsort(ctx_, input_.span(), indices.span(), order_);
    expect_same(indices.download(ctx_), raw_integers(index_type, rows_), "argsort");
  }

  void expect_top(std::int64_t k, std::optional<raw_type> index_type = int32) const {
    const numbers rows(rows_.begin(), rows_.begin() + k);
    const guarded_array top = room_for(keys_.type, k);
    const guarded_array indices = room_for(index_type.value_or(int32), k);
    top_k(ctx_, input_.span(), top.span(), index_type ? indices.span() : output_array{}, order_);
    expect_same(top.download(ctx_), keys_.rows(rows), "top keys");
    if (index_type) {
      expect_same(indices.download(ctx_), raw_integers(*index_type, rows), "top indices");
    }
  }

  void expect_each_form() const {
    expect_sort();
    expect_sort_in_place();
    expect_pairs(4);
    expect_pairs_in_place(8);
    expect_argsort();
    expect_same(input_.download(ctx_), keys_, "input keys");
  }

 private:
  [[nodiscard]] guarded_array room_for(raw_type type, std::int64_t size) const {
    return {ctx_, type, size, 3 * offset_};
  }

  context& ctx_;
  raw_array keys_;
  direction order_;
  std::int64_t offset_;
  numbers rows_;
  raw_array sorted_;
  guarded_array input_;
  testing::ScopedTrace trace_;
};

/// Each key about three times, and the extreme ones among them.
raw_array tied_keys(raw_type type, std::int64_t size) { return keys_of_ids(type, random_ids(size, 12 + (size / 3))); }

WARPKEY_SUITE_PER_BACKEND(SmallSort);

TEST_P(SmallSort, PutsNansLastAndKeepsTheBitsOfNansAndZeros) {
  const auto negative_nan = std::bit_cast<double>(0xfff8'0000'0000'0001);
  const auto positive_nan = std::bit_cast<double>(0x7ff8'0000'0000'0002);
  const raw_array keys = raw_of({positive_nan, 0.0, infinity, -0.0, negative_nan, -infinity, 0.0, -1.5});

  const guarded_array ascending(ctx(), keys);
  sort(ctx(), ascending.span());
  expect_same(ascending.download(ctx()), keys.rows({5, 7, 1, 3, 6, 2, 0, 4}), "ascending");

  const guarded_array descending(ctx(), keys);
  sort(ctx(), descending.span(), direction::descending);
  expect_same(descending.download(ctx()), keys.rows({0, 4, 2, 1, 3, 6, 7, 5}), "descending");
}

TEST_P(SmallSort, OfEveryTypeInBothDirections) {
  for (const raw_type type : every_number_type()) {
    for (const direction order : every_direction) {
      sort_case(ctx(), tied_keys(type, 300), order).expect_each_form();
    }
  }
}

TEST_P(SmallSort, AtSizesAroundAWarpAndABlock) {
  for (const std::int64_t size : {0, 1, 2, 31, 32, 33, 511, 512, 513}) {
    sort_case(ctx(), tied_keys(int64, size)).expect_each_form();
  }
}

TEST_P(SmallSort, OfEveryShape) {
  for (const key_shape shape : every_shape) {
    SCOPED_TRACE(to_string(shape));
    sort_case(ctx(), shaped_keys(float64, shape, 3000)).expect_argsort();
  }
}

TEST_P(SmallSort, TakesEmptySpansWithoutAnAddress) {
  EXPECT_NO_THROW(sort(ctx(), std::span<float>{}));
  EXPECT_NO_THROW(sort_pairs(ctx(), std::span<float>{}, std::span<int>{}));
  EXPECT_NO_THROW(argsort(ctx(), std::span<const float>{}, std::span<int>{}));
  EXPECT_NO_THROW(top_k(ctx(), std::span<const float>{}, std::span<float>{}));
}

TEST_P(SmallSort, TopKIsTheLargestByDefaultAndBreaksTiesByRow) {
  const guarded_array keys(ctx(), raw_of({4, 9, 1, 9, 4, 7}));
  const guarded_array top(ctx(), int32, 4);
  const guarded_array indices(ctx(), int32, 4);
  top_k(ctx(), keys.span(), top.span(), indices.span());
  expect_same(top.download(ctx()), raw_of({9, 9, 7, 4}), "keys");
  expect_same(indices.download(ctx()), raw_of({1, 3, 5, 0}), "indices");
}

WARPKEY_SUITE(Sort, every_sort_target());

TEST_P(Sort, OfEveryTypeOnSpansOffsetByOne) {
  for (const raw_type type : every_number_type()) {
    const sort_case ascending(ctx(), tied_keys(type, 9001), direction::ascending, 1);
    ascending.expect_sort_in_place();
    ascending.expect_argsort();
    sort_case(ctx(), tied_keys(type, 9001), direction::descending, 1).expect_pairs(8);
  }
}

TEST_P(Sort, KeepsTheBitsOfNansAndZerosAcrossPieces) {
  for (const raw_type type : {float32, float64}) {
    sort_case(ctx(), shaped_keys(type, key_shape::extremes, 20'000), direction::ascending).expect_sort();
    sort_case(ctx(), shaped_keys(type, key_shape::extremes, 20'000), direction::descending).expect_sort_in_place();
  }
}

TEST_P(Sort, AtSizesAroundAPiece) {
  for (const std::int64_t boundary : {3584, 4096, 5632, 8192}) {
    for (const std::int64_t size : {boundary - 1, boundary, boundary + 1}) {
      const sort_case keys(ctx(), tied_keys(uint64, size));
      keys.expect_sort_in_place();
      keys.expect_pairs(8);
      sort_case(ctx(), tied_keys(uint32, size)).expect_argsort();
    }
  }
}

TEST_P(Sort, CarriesValuesOfAnySize) {
  const sort_case few(ctx(), tied_keys(int32, 100), direction::ascending, 1);
  for (std::uint32_t width = 1; width <= 24; ++width) {
    few.expect_pairs_in_place(width);
  }
  const sort_case many(ctx(), tied_keys(int32, 7000), direction::ascending, 1);
  for (const std::uint32_t width : {1, 2, 3, 12, 16, 24}) {
    many.expect_pairs_in_place(width);
  }
  many.expect_pairs(7);
}

TEST_P(Sort, CarriesWordSizedStructsAtAnOddAddress) {
  for (const std::uint32_t width : {4, 8, 16}) {
    for (const std::int64_t size : {100, 7000}) {
      const raw_array keys = tied_keys(int64, size);
      const raw_array values = raw_values(width, size);
      const guarded_array device_keys(ctx(), keys);
      const guarded_array bytes(ctx(), {{1}, values.bytes}, 1);
      sort_pairs(ctx(), device_keys.span(), {bytes.data<void>(), size, width, number_kind::other});
      expect_same({values.type, bytes.download(ctx()).bytes}, values.rows(stable_order(keys, direction::ascending)),
                  "values");
    }
  }
}

TEST_P(Sort, TakesOutputsThatAreItsInputs) {
  const raw_array keys = tied_keys(uint64, 20'000);
  const raw_array values = raw_values(8, keys.size());
  const numbers rows = stable_order(keys, direction::ascending);
  for (const auto [same_keys, same_values] : {std::array{true, true}, {true, false}, {false, true}}) {
    const guarded_array input_keys(ctx(), keys);
    const guarded_array input_values(ctx(), values);
    const guarded_array spare(ctx(), same_keys ? values.type : keys.type, keys.size());
    const guarded_array& output_keys = same_keys ? input_keys : spare;
    const guarded_array& output_values = same_values ? input_values : spare;
    sort_pairs(ctx(), input_keys.span(), input_values.span(), output_keys.span(), output_values.span());
    expect_same(output_keys.download(ctx()), keys.rows(rows), "keys");
    expect_same(output_values.download(ctx()), values.rows(rows), "values");
  }
}

TEST_P(Sort, WritesIndicesOfEachType) {
  for (const std::int64_t size : {100, 7000}) {
    const sort_case keys(ctx(), tied_keys(float32, size));
    for (const raw_type type : {uint32, int64, uint64}) {
      keys.expect_argsort(type);
    }
  }
}

TEST_P(Sort, FindsTheTopKAmongTies) {
  for (const direction order : every_direction) {
    const sort_case keys(ctx(), tied_keys(float64, 9000), order);
    for (const std::int64_t k : {0, 1, 50, 9000}) {
      keys.expect_top(k);
    }
    keys.expect_top(7, int64);
    keys.expect_top(7, std::nullopt);
  }
}

TEST_P(Sort, OfEveryShapeInSeveralPasses) {
  tune({.local_memory_bytes = small_pieces});
  for (const key_shape shape : every_shape) {
    SCOPED_TRACE(to_string(shape));
    const sort_case keys(ctx(), shaped_keys(int64, shape, 20'011));
    keys.expect_sort_in_place();
    keys.expect_pairs(8);
  }
  sort_case(ctx(), shaped_keys(float32, key_shape::reals, 200'003), direction::descending).expect_argsort();
}

TEST_P(Sort, LeavesItsInputIntactWhenMemoryRunsOut) {
  // Clusters overfill pieces, which need more memory after the first pass.
  const raw_array keys = shaped_keys(int64, key_shape::two_clusters, 30'000);
  const numbers rows = stable_order(keys, direction::ascending);
  for (const std::uint32_t width : {0, 8, 12}) {
    const raw_array values = raw_values(std::max(width, 1U), keys.size());
    const guarded_array device_keys(ctx(), keys);
    const guarded_array device_values(ctx(), values);
    fail_allocations_in_turn(
        ctx().location(), {.first_strategy = GetParam().first_strategy, .local_memory_bytes = small_pieces},
        [&](context& failing) {
          width == 0 ? sort(failing, device_keys.span())
                     : sort_pairs(failing, device_keys.span(), device_values.span());
        },
        [&] {
          expect_same(device_keys.download(ctx()), keys, "keys after the failure");
          expect_same(device_values.download(ctx()), values, "values after the failure");
        });
    expect_same(device_keys.download(ctx()), keys.rows(rows), "keys");
    expect_same(device_values.download(ctx()), width == 0 ? values : values.rows(rows), "values");
  }
}

WARPKEY_SUITE(GpuSort, only(device_kind::cuda));

TEST_P(GpuSort, ReportsHowItSplit) {
  const auto strategy_for = [&](std::int64_t size) {
    sort_case(ctx(), shaped_keys(uint64, key_shape::uniform, size)).expect_sort();
    return ctx().last_plan().used;
  };
  EXPECT_EQ(strategy_for(1000), strategy::local);
  EXPECT_EQ(strategy_for(32'768), strategy::local);
  EXPECT_EQ(strategy_for(32'769), strategy::direct);
  ctx().set_tuning({.first_strategy = strategy::partitioned});
  EXPECT_EQ(strategy_for(50'000), strategy::partitioned);
}

constexpr std::int64_t past_one_histogram = 600'011;

TEST_P(GpuSort, CutsPartsWhereOneHistogramIsTooFew) {
  ctx().set_tuning({.local_memory_bytes = small_pieces});
  const auto expect_parts = [&](const raw_array& keys, direction order) {
    const sort_case sorted(ctx(), keys, order);
    sorted.expect_each_form();
    sorted.expect_argsort(int64);
    EXPECT_EQ(ctx().last_plan().used, strategy::direct);
  };
  expect_parts(shaped_keys(uint64, key_shape::uniform, past_one_histogram), direction::ascending);
  expect_parts(shaped_keys(raw_type_of<double>(), key_shape::reals, past_one_histogram), direction::descending);
  // Repeats that overfill the pieces of each part, which then needs splitters.
  expect_parts(keys_of_ids(int32, random_ids(past_one_histogram, 8000)), direction::descending);
}

TEST_P(GpuSort, WritesNoPartBeforeAllHaveTheirMemory) {
  const raw_array keys = shaped_keys(int64, key_shape::uniform, past_one_histogram);
  const guarded_array device_keys(ctx(), keys);
  fail_allocations_in_turn(
      ctx().location(), {.local_memory_bytes = small_pieces},
      [&](context& failing) { sort(failing, device_keys.span()); },
      [&] { expect_same(device_keys.download(ctx()), keys, "keys after the failure"); });
  expect_same(device_keys.download(ctx()), keys.rows(stable_order(keys, direction::ascending)), "keys");
}

TEST_P(GpuSort, SpreadsSmoothFloatsByValue) {
  for (const raw_type type : {raw_type_of<float>(), raw_type_of<double>()}) {
    sort_case(ctx(), shaped_keys(type, key_shape::reals, 300'000)).expect_sort();
    EXPECT_EQ(ctx().last_plan().used, strategy::direct);
  }
}

TEST_P(GpuSort, PutsInfinitiesAndNansPastTheEndsOfACurve) {
  std::vector<double> keys(100'000);
  for (std::size_t row = 0; row < keys.size(); ++row) keys[row] = static_cast<double>(row * 7919 % 100'003) - 50'000;
  for (std::size_t row = 0; row < 100; ++row) {
    keys[row * 997] = std::array{infinity, -infinity, std::numeric_limits<double>::quiet_NaN()}[row % 3];
  }
  for (const direction order : {direction::ascending, direction::descending}) {
    sort_case(ctx(), raw_from(keys), order).expect_sort();
    EXPECT_EQ(ctx().last_plan().used, strategy::direct);
    sort_case(ctx(), raw_from(std::vector<float>(keys.begin(), keys.end())), order).expect_sort();
    EXPECT_EQ(ctx().last_plan().used, strategy::direct);
  }
}

WARPKEY_SUITE_PER_BACKEND(LargeSort);

/// Runs `check` on each of the back end's paths, so that they share one reference.
void on_each_path(context& ctx, const std::function<void()>& check) {
  for (const strategy first : {strategy::automatic, strategy::partitioned}) {
    for (const bool small : {false, true}) {
      SCOPED_TRACE(std::string(to_string(first)) + (small ? ", small pieces" : ""));
      ctx.set_tuning(
          {.first_strategy = first, .local_memory_bytes = small ? std::optional(small_pieces) : std::nullopt});
      check();
      if (ctx.location().kind == device_kind::cpu) {
        return;
      }
    }
  }
}

TEST_P(LargeSort, OfEveryShapeAndWidth) {
  for (const key_shape shape : every_shape) {
    SCOPED_TRACE(to_string(shape));
    for (const raw_type type : {raw_type_of<std::int16_t>(), uint32, float32, float64, wide}) {
      const sort_case keys(ctx(), shaped_keys(type, shape, 70'001),
                           type.width == 4 ? direction::descending : direction::ascending);
      on_each_path(ctx(), [&] { keys.expect_each_form(); });
    }
  }
}

TEST_P(LargeSort, OfEveryShape) {
  for (const key_shape shape : every_shape) {
    SCOPED_TRACE(to_string(shape));
    const sort_case keys(ctx(), shaped_keys(uint64, shape, 300'007));
    on_each_path(ctx(), [&] {
      keys.expect_each_form();
      keys.expect_top(100);
    });
  }
}

TEST_P(LargeSort, OfAMillionRows) {
  for (const key_shape shape : every_shape) {
    SCOPED_TRACE(to_string(shape));
    const sort_case keys(ctx(), shaped_keys(shape == key_shape::reals ? float32 : int32, shape, 1'000'003),
                         direction::descending);
    on_each_path(ctx(), [&] {
      keys.expect_sort();
      keys.expect_argsort();
    });
    keys.expect_top(5000);
  }
}

TEST_P(LargeSort, CountsKeysThatRepeatOften) {
  for (const raw_type type : {int32, int64}) {
    const raw_array keys = keys_of_ids(type, random_ids(4'200'001, type.width == 4 ? 100 : 20'000));
    sort_case(ctx(), keys, type.width == 4 ? direction::ascending : direction::descending).expect_sort_in_place();
  }
}

TEST_P(LargeSort, OfThreeMillionRows) {
  for (const key_shape shape : every_shape) {
    // At this size only a GPU adds a pass.
    if (on_gpu() || shape == key_shape::uniform) {
      SCOPED_TRACE(to_string(shape));
      const sort_case keys(ctx(), shaped_keys(shape == key_shape::reals ? float64 : int64, shape, 3'000'017));
      keys.expect_sort_in_place();
      keys.expect_pairs_in_place(8);
    }
  }
}

}  // namespace
}  // namespace warpkey::test
