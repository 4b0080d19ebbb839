// Failed allocations, and how much memory operators take.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "support/counting_allocator.hpp"
#include "support/failed_allocations.hpp"
#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

class allocation_failure_test : public backend_test {
 protected:
  /// Fails the first allocation of `operation`, then the second, and so on, until it needs no more.
  void fail_each_allocation(const std::function<table(context&)>& operation, tuning overrides = {}) {
    overrides.first_strategy = GetParam().first_strategy;
    const host_table expected = download(ctx(), operation(ctx()));
    const auto memory = std::make_shared<counting_allocator>(ctx().location());
    context failing = make_context(memory);
    failing.set_tuning(overrides);
    fail_allocations_in_turn(failing, *memory, [&](context& on) { expect_table(ctx(), operation(on), expected); });
  }

  test_table mixed_input() {
    return upload({make_column("k", type_id::int32, with_nulls(random_ids(300, 40)), spread::dense),
                   make_column("s", type_id::string, with_nulls(random_ids(300, 40, 2))),
                   as_dictionary(make_column("d", type_id::string, random_ids(300, 5, 3))),
                   make_column("b", type_id::boolean, random_ids(300, 2, 4))});
  }
};

using OutOfMemory = allocation_failure_test;
INSTANTIATE_TEST_SUITE_P(, OutOfMemory, testing::ValuesIn(every_forced_strategy()), target_name);

TEST_P(OutOfMemory, InDistinct) {
  const test_table input = mixed_input();
  fail_each_allocation([&](context& ctx) { return distinct(ctx, input.view(), {"s", "d"}, keep::last); });
}

TEST_P(OutOfMemory, InGroupBy) {
  const test_table input = mixed_input();
  fail_each_allocation([&](context& ctx) {
    return group_by(ctx, input.view(), {"k"}, {aggregate_of(agg::sum, "b"), aggregate_of(agg::min, "s")},
                    group_order::first_seen);
  });
}

TEST_P(OutOfMemory, WhileMergingChunks) {
  const test_table input = mixed_input();
  fail_each_allocation(
      [&](context& ctx) { return group_by(ctx, input.view(), {"k"}, {row_count()}, group_order::first_seen); },
      {.estimated_groups = 1, .sample_rows = 2, .chunk_rows = 200});
}

using OutOfMemoryMovingRows = allocation_failure_test;
INSTANTIATE_TEST_SUITE_P(, OutOfMemoryMovingRows, testing::ValuesIn(targets({strategy::automatic})), target_name);

TEST_P(OutOfMemoryMovingRows, InFilter) {
  const test_table input = mixed_input();
  fail_each_allocation([&](context& ctx) { return filter(ctx, input.view(), input.view()["b"]); });
}

TEST_P(OutOfMemoryMovingRows, InACopy) {
  context host = context::cpu();
  const test_table input(host, mixed_input().host());
  fail_each_allocation([&](context& ctx) { return from_host(ctx, input.view()); });
}

using OutOfMemoryElsewhere = allocation_failure_test;
INSTANTIATE_TEST_SUITE_P(, OutOfMemoryElsewhere, testing::ValuesIn(targets({strategy::automatic})), target_name);

TEST_P(OutOfMemoryElsewhere, InAggregatesWithoutStates) {
  const test_table input = upload({make_column("k", type_id::int32, random_ids(50, 5)),
                                   make_column("v", type_id::int16, with_nulls(random_ids(50, 9, 2)), spread::dense)});
  for (const aggregation& wanted : std::vector<aggregation>{{"a", "v", agg::nunique},
                                                            {"a", "v", agg::median},
                                                            {"a", "v", agg::cov, "v"},
                                                            {"a", "v", agg::collect},
                                                            {"a", "v", agg::top_k, {}, {}, 2}}) {
    SCOPED_TRACE(to_string(wanted.function));

    fail_allocations_in_turn(ctx().location(), {}, [&](context& failing) {
      EXPECT_EQ(group_by(failing, input.view(), {"k"}, {wanted}).rows(), 5);
    });
  }
}

TEST_P(OutOfMemoryElsewhere, InJoins) {
  const test_table input = mixed_input();
  const table_view right = input.view().slice(0, 20);
  for (const join_kind how : {join_kind::inner, join_kind::right, join_kind::anti}) {
    fail_each_allocation([&](context& ctx) {
      return join(ctx, input.view(), right, {"k"}, {"k"}, {.how = how, .order = join_order::left});
    });
  }
  fail_allocations_in_turn(ctx().location(), {}, [&](context& failing) {
    const join_index index(failing, right.select({"s"}));
    EXPECT_EQ(index.probe(failing, input.view().select({"s"}), join_kind::semi).left.size() +
                  join_size(failing, input.view().select({"s"}), right.select({"s"}), {join_kind::anti}),
              300);
    EXPECT_LT(index.unmatched_rows(failing).size(), 20);
  });
}

TEST_P(OutOfMemoryElsewhere, InASortByANumberWithNulls) {
  const test_table input = mixed_input();
  fail_each_allocation([&](context& ctx) { return sort(ctx, input.view(), {{"k"}}); });
}

TEST_P(OutOfMemoryElsewhere, InTheStepsOfAQueryEngine) {
  const test_table input = mixed_input();
  const partial_aggregation steps(input.view(), {"s"}, {aggregate_of(agg::sum, "k"), aggregate_of(agg::last, "d")});
  fail_each_allocation([&](context& ctx) { return hash_partition(ctx, input.view(), {"s"}, 7).rows; });
  fail_each_allocation([&](context& ctx) { return group_ids(ctx, input.view()).keys; });
  fail_each_allocation([&](context& ctx) {
    const table states = steps.update(ctx, input.view());
    return steps.finish(ctx, steps.merge(ctx, concat(ctx, {states, states})), group_order::sorted);
  });
}

TEST_P(OutOfMemoryElsewhere, InStreamedOperators) {
  const test_table input = mixed_input();
  const table_view rows = input.view().select({"k", "s"}).slice(0, 16);
  const tuning streamed{.chunk_rows = 6, .always_streams = true};
  fail_each_allocation([&](context& ctx) { return group_by(ctx, rows, {"k"}, {row_count()}, group_order::sorted); },
                       streamed);
  fail_each_allocation([&](context& ctx) { return sort(ctx, rows, {{"s"}}); }, streamed);
  fail_each_allocation(
      [&](context& ctx) {
        return join(ctx, rows, rows, {"k"}, {"k"}, {.how = join_kind::full, .order = join_order::left});
      },
      streamed);
}

TEST(Heap, HandsOutNoByteTwiceAndKeepsWhatIsWritten) {
  context host = context::cpu();
  random_source random(1);
  std::vector<buffer> held(6);
  for (int step = 0; step < 200; ++step) {
    const auto at = static_cast<std::size_t>(random.below(std::ssize(held)));
    for (std::size_t byte = 0; byte < held[at].size(); byte += 1'000'003)
      ASSERT_EQ(held[at].data<char>()[byte], at + 1);
    held[at] = {};
    if (random.one_in(40)) default_allocator(device::cpu())->release_unused();
    held[at] = host.allocate(random.below(30'000'000));
    for (std::size_t byte = 0; byte < held[at].size(); byte += 1'000'003)
      held[at].data<char>()[byte] = static_cast<char>(at + 1);
  }
}

TEST(Buffer, IsFreedAfterTheWorkOfTheThreadThatMadeIt) {
  const auto memory = std::make_shared<counting_allocator>(device::cpu());
  const auto make = [&] { return buffer(8, memory, per_thread_stream()); };
  buffer held = make();
  held = {};
  EXPECT_EQ(memory->last_freeing_stream(), per_thread_stream());

  std::jthread([&] { held = make(); }).join();
  std::jthread([&] { held = {}; }).join();
  EXPECT_EQ(memory->last_freeing_stream(), nullptr);
}

WARPKEY_SUITE_PER_BACKEND(Allocate);

TEST_P(Allocate, MoreThanThereIsThrowsAndTheContextStillWorks) {
  expect_error(is<out_of_memory>, [&] { return ctx().allocate(std::size_t{1} << 60U); }, {"bytes"});
  expect_distinct(ctx(), upload({integers("k", type_id::int32, {1, 1})}), {}, keep::first);
}

class peak_memory_test : public backend_test {
 protected:
  /// The most that distinct and group-by hold at once, beyond their input.
  std::size_t peak_bytes(std::int64_t rows, std::int64_t groups, group_order order) {
    numbers keys = random_ids(rows, groups);
    for (std::int64_t& key : keys) {
      key *= 1'000'000'007;
    }
    const table input = from_host(ctx(), {{"k", std::span{keys}}});
    const auto memory = std::make_shared<counting_allocator>(ctx().location());
    context measured = make_context(memory);
    distinct(measured, input, {}, order == group_order::any ? keep::any : keep::first);
    group_by(measured, input, {"k"}, {aggregate_of(agg::max, "k")}, order);
    return memory->peak_bytes();
  }

  void expect_no_growth_with_rows(group_order order) {
    // Less than one bit for each of the six million added rows.
    constexpr std::size_t slack = 500'000;
    for (const std::int64_t groups : {100, 20'000}) {
      EXPECT_LE(peak_bytes(8'000'000, groups, order), peak_bytes(2'000'000, groups, order) + slack)
          << groups << " groups";
    }
  }
};

using LargePeakMemory = peak_memory_test;
INSTANTIATE_TEST_SUITE_P(, LargePeakMemory, testing::ValuesIn(targets({strategy::automatic})), target_name);

TEST_P(LargePeakMemory, FollowsKeysNotRowsInAnyOrder) { expect_no_growth_with_rows(group_order::any); }

TEST_P(LargePeakMemory, FollowsKeysNotRowsInInputOrder) { expect_no_growth_with_rows(group_order::first_seen); }

TEST_P(LargePeakMemory, DoesNotFollowTheLengthOfDictionaryEntries) {
  constexpr std::size_t rows = 500'000;
  // Two equal entries and a null one.
  const std::string bytes(3000, 'x');
  const std::vector<std::int32_t> offsets{0, 1000, 2000, 3000};
  const std::uint8_t validity = 0b011;
  std::vector<std::int8_t> codes(rows);
  codes[1] = 1;
  codes[2] = 2;
  column_view values{std::span{codes}};
  values.dictionary = std::make_shared<column_view>(column_view::strings(offsets, bytes.data(), &validity));
  const table input = from_host(ctx(), {{"d", values}});

  const auto memory = std::make_shared<counting_allocator>(ctx().location());
  context measured = make_context(memory);
  const table result =
      group_by(measured, input, {"d"}, {{"count", "d", agg::count}, {"min", "d", agg::min}}, group_order::first_seen);
  EXPECT_EQ(download_numbers(measured, result["count"]), (numbers{rows - 1, 0}));
  EXPECT_LE(memory->peak_bytes(), 64 * rows);
}

TEST_P(LargePeakMemory, IsTwoCopiesAtMostWhenKeysAreUnique) {
  constexpr std::size_t rows = 4'000'000;
  constexpr std::size_t output = rows * 16;
  constexpr std::size_t copy_with_row_numbers = rows * 12;
  EXPECT_LE(peak_bytes(rows, 1'000'000'000, group_order::first_seen),
            output + (2 * copy_with_row_numbers) + 64'000'000);
}

}  // namespace
}  // namespace warpkey::test
