// Choosing rows by number or by mask.

#include <cstdint>
#include <string>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

host_table one_of_each_type(std::int64_t rows) {
  host_table result{as_dictionary(make_column("dictionary", type_id::string, with_nulls(random_ids(rows, 9)))),
                    make_column("without nulls", type_id::string, sequence(rows))};
  for (const data_type& type : every_type()) {
    result.push_back(make_column(to_string(type), type, with_nulls(sequence(rows), 4, result.size())));
  }
  return result;
}

host_column index_column(type_id type, const numbers& rows) {
  host_column result{"indices", type};
  for (const std::int64_t row : rows) {
    result.cells.push_back(row == null_number ? cell{} : cell{integer_bytes(type, row)});
  }
  return result;
}

void expect_take(context& ctx, const test_table& input, type_id index_type, const numbers& rows) {
  const test_table indices(ctx, {index_column(index_type, rows)}, 3);
  expect_table(ctx, take(ctx, input.view(), indices.view()["indices"]), rows_of(input.host(), rows));
}

void expect_filter(context& ctx, const test_table& input, type_id mask_type, const numbers& ids) {
  const test_table mask(ctx, {make_column("mask", mask_type, ids)}, 5);
  numbers kept = sequence(std::ssize(ids));
  std::erase_if(kept, [&](std::int64_t row) { return mask.host().front().cells[row] != bytes_of(true); });
  expect_table(ctx, filter(ctx, input.view(), mask.view()["mask"]), rows_of(input.host(), kept));
}

WARPKEY_SUITE(Take, targets({strategy::automatic, strategy::partitioned}));

TEST_P(Take, GathersEveryType) {
  const test_table input = upload(one_of_each_type(100), 11);
  expect_take(ctx(), input, type_id::int32, random_ids(333, 100));
  expect_take(ctx(), input, type_id::int64, with_nulls(random_ids(70, 100)));
  expect_take(ctx(), input, type_id::int32, {});
}

TEST_P(Take, AcceptsEveryIndexType) {
  using enum type_id;
  const test_table input = upload({make_column("v", int64, sequence(256))});
  for (const type_id index_type : {int8, int16, int32, int64, uint8, uint16, uint32, uint64}) {
    SCOPED_TRACE(to_string(index_type));
    expect_take(ctx(), input, index_type, with_nulls(random_ids(100, index_type == int8 ? 128 : 256)));
  }
}

TEST_P(Take, GivesNullRowsFromAnEmptyTable) {
  expect_take(ctx(), upload(one_of_each_type(0)), type_id::int32, {null_number, null_number});
}

TEST_P(Take, GathersStringsOfEveryLengthAtEveryAlignment) {
  random_source random(3);
  for (const std::int64_t longest : {1, 9, 17, 40, 130, 400, 700}) {
    SCOPED_TRACE(longest);
    host_column texts{"s", type_id::string};
    for (int row = 0; row < 500; ++row) {
      std::string text(random.one_in(200) ? 3000 : random.below(longest + 1), ' ');
      for (char& letter : text) letter = static_cast<char>('a' + random.below(26));
      texts.cells.emplace_back(text);
    }
    const test_table input = upload({texts, {"large", type_id::large_string, texts.cells}}, 3);
    for (const std::int64_t rows : {1, 127, 128, 129, 2000})
      expect_take(ctx(), input, type_id::int32, with_nulls(random_ids(rows, 500), 30));
  }
}

TEST_P(Take, RepeatsALongStringOfAColumn) {
  std::string text(100'001, 'x');
  text.back() = 'y';
  const test_table input = upload({{"s", type_id::string, {"a", text}}});
  const numbers rows{1, 0, 1, 1};
  const test_table indices = upload({index_column(type_id::int32, rows)});
  const column taken = take(ctx(), input.view()["s"], indices.view()["indices"]);
  expect_table(ctx(), {{"s", taken}}, rows_of(input.host(), rows));
}

WARPKEY_SUITE_PER_BACKEND(Filter);

TEST_P(Filter, KeepsTrueRowsOfEveryType) {
  expect_filter(ctx(), upload(one_of_each_type(300), 11), type_id::boolean, with_nulls(random_ids(300, 2)));
}

TEST_P(Filter, KeepsNoneSomeOrAllAtAnySize) {
  for (const std::int64_t rows : {0, 1, 32, 65, 4096, 20'001}) {
    SCOPED_TRACE(rows);
    const test_table input = upload({make_column("row", type_id::int32, sequence(rows), spread::dense)});
    for (const type_id mask_type : {type_id::boolean, type_id::boolean_byte}) {
      for (const numbers& mask : {numbers(rows, 0), numbers(rows, 1), with_nulls(random_ids(rows, 2))}) {
        expect_filter(ctx(), input, mask_type, mask);
      }
    }
  }
}

}  // namespace
}  // namespace warpkey::test
