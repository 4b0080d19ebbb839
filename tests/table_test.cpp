// Views, copies and ownership.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "support/counting_allocator.hpp"
#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

constexpr std::array<std::int32_t, 4> ones{1, 2, 3, 4};
constexpr std::array<std::int32_t, 4> tens{10, 20, 30, 40};

TEST(TableView, SelectsColumnsInTheOrderAsked) {
  const table_view input{{"a", std::span{ones}}, {"b", std::span{tens}}, {"c", std::span{ones}}};
  const table_view selected = input.select({"c", "b"});
  EXPECT_EQ(selected.names(), (column_names{"c", "b"}));
  EXPECT_EQ(selected["b"].data, tens.data());
  EXPECT_EQ(selected.rows(), 4);
}

TEST(TableView, WithColumnReplacesInPlaceOrAppends) {
  const table_view input{{"a", std::span{ones}}, {"b", std::span{ones}}};
  const table_view changed = input.with_column("a", std::span{tens}).with_column("c", std::span{ones});
  EXPECT_EQ(changed.names(), (column_names{"a", "b", "c"}));
  EXPECT_EQ(changed["a"].data, tens.data());
  EXPECT_EQ(input["a"].data, ones.data());
}

TEST(TableView, SlicesAddUp) {
  const table_view input{{"a", std::span{tens}}};
  const std::span values = input.slice(1, 3).slice(1, 2)["a"].values<std::int32_t>();
  EXPECT_EQ(values.data(), &tens[2]);
  EXPECT_EQ(values.size(), 2);
  EXPECT_EQ(input.slice(4, 0).rows(), 0);
}

WARPKEY_SUITE_PER_BACKEND(Copy);

TEST_P(Copy, RoundTripsSlicesOfEveryType) {
  context host = context::cpu();
  for (const std::int64_t rows : {0, 75}) {
    const numbers ids = with_nulls(sequence(rows));
    host_table columns{as_dictionary(make_column("dictionary", type_id::string_view, ids))};
    for (const data_type& type : every_type()) {
      columns.push_back(make_column(to_string(type), type, ids));
    }
    // The source is freed before the copy is read.
    const table on_device = from_host(ctx(), test_table(host, columns, 13).view());
    const table back = to_host(ctx(), on_device);
    EXPECT_TRUE(on_device["dictionary"].location() == ctx().location());
    EXPECT_TRUE(back["dictionary"].location() == device::cpu());
    expect_table(host, back, columns);
  }
}

TEST_P(Copy, ToHostReadsDeviceSlicesOfEveryType) {
  host_table columns;
  for (const data_type& type : every_type()) {
    columns.push_back(make_column(to_string(type), type, with_nulls(sequence(75))));
  }
  expect_table(ctx(), upload(columns, 13).view(), columns);
}

TEST_P(Copy, StringsNeedNotStartAtOffsetZero) {
  const std::array<std::int32_t, 4> offsets{2, 5, 5, 6};
  const column copy = from_host(ctx(), column_view::strings(offsets, "..abcd"));
  EXPECT_EQ(download(ctx(), copy).cells, (std::vector<cell>{"abc", "", "d"}));
}

WARPKEY_SUITE_PER_BACKEND(Ownership);

TEST_P(Ownership, AResultOutlivesItsContextAndThenFreesItself) {
  const auto memory = std::make_shared<counting_allocator>(ctx().location());
  const test_table input = upload({integers("k", type_id::int32, {9, 2, 9})});
  std::optional<table> result;
  {
    context short_lived = make_context(memory);
    result = distinct(short_lived, input.view());
  }
  expect_table(ctx(), *result, {integers("k", type_id::int32, {9, 2})});
  EXPECT_GT(memory->live_bytes(), 0);
  result.reset();
  EXPECT_EQ(memory->live_bytes(), 0);
}

TEST_P(Ownership, ReleaseHandsOverTheSameMemory) {
  table owner = from_host(ctx(), {{"a", std::span{tens}}});
  const void* address = owner.view()["a"].data;
  std::vector<named_column> columns = std::move(owner).release();
  EXPECT_EQ(owner.rows(), 0);  // NOLINT(bugprone-use-after-move): release promises this state
  const column_buffers buffers = std::move(columns.at(0).values).release();
  EXPECT_EQ(columns.at(0).values.size(), 0);
  columns.clear();

  EXPECT_EQ(buffers.data.data(), address);
  EXPECT_EQ(download_numbers(ctx(), {type_id::int32, 4, address}), (numbers{10, 20, 30, 40}));
}

TEST_P(Ownership, AMovedContextKeepsItsSettings) {
  ctx().use_64_bit_indices(true);
  context moved = std::move(ctx());
  const table input = from_host(moved, {{"a", std::span{tens}}});
  EXPECT_TRUE(distinct_indices(moved, input).type() == type_id::int64);
}

}  // namespace
}  // namespace warpkey::test
