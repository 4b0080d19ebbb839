// Which values are one key, for every type and layout.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

/// Rows whose keys differ from a common one in a single column, so that ignoring any column merges groups.
host_table keys_differing_in_one_column(const std::vector<data_type>& types, spread where) {
  const std::int64_t columns = std::ssize(types);
  const numbers groups = random_ids(300, 4 * columns);
  host_table rows;
  for (std::int64_t position = 0; position < columns; ++position) {
    numbers ids;
    for (const std::int64_t group : groups) {
      ids.push_back(group % columns == position ? (group / columns) + null_number : 1);
    }
    rows.push_back(make_column("k" + std::to_string(position), types[position], ids, where));
  }
  return rows;
}

/// For each length: a string, and the same with one byte changed at its start, middle or end. Each occurs twice.
host_column near_strings(type_id type, std::size_t longest) {
  host_column result{"k", type};
  for (int repeat = 0; repeat < 2; ++repeat) {
    result.cells.emplace_back();
    for (std::size_t length = 0; length <= longest; ++length) {
      result.cells.emplace_back(std::string(length, '\0'));
      result.cells.emplace_back(std::string(length, '\xff'));
      for (const std::size_t position : {std::size_t{0}, length / 2, length - 1}) {
        if (position < length) {
          result.cells.emplace_back(std::string(length, '\xff').replace(position, 1, 1, '\0'));
        }
      }
    }
  }
  return result;
}

WARPKEY_SUITE_PER_BACKEND(Keys);

TEST_P(Keys, OfEveryTypeOverItsWholeRange) {
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    expect_keys_work(ctx(), upload({make_column("k", type, random_ids(200, 50))}));
  }
}

TEST_P(Keys, OfEveryTypeSlicedWithNulls) {
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    for (const spread where : {spread::dense, spread::scattered}) {
      expect_keys_work(ctx(), upload({make_column("k", type, with_nulls(random_ids(200, 50)), where)}, 13));
    }
  }
}

TEST_P(Keys, OfEveryTypeAsADictionary) {
  for (const data_type& type : every_type()) {
    SCOPED_TRACE(to_string(type));
    const test_table input = upload({as_dictionary(make_column("k", type, with_nulls(random_ids(200, 50))))}, 3);
    expect_group_by(ctx(), input, {"k"}, {row_count()});
  }
}

TEST_P(Keys, InDictionariesWithEveryCodeType) {
  using enum type_id;
  for (const type_id code_type : {int8, int16, int32, int64, uint8, uint16, uint32, uint64}) {
    SCOPED_TRACE(to_string(code_type));
    // Codes above 127 must not be read as negative.
    const numbers ids = with_nulls(random_ids(400, code_type == int8 ? 60 : 120));
    expect_keys_work(ctx(), upload({as_dictionary(make_column("k", string, ids), code_type)}));
  }
}

TEST_P(Keys, InFixedBinariesOfAnyWidth) {
  for (const std::int32_t width : {1, 3, 4, 7, 8, 9, 15, 16, 17, 33}) {
    SCOPED_TRACE(width);
    expect_keys_work(ctx(), upload({make_column("k", data_type::fixed_binary(width), random_ids(200, 80))}, 1));
  }
}

TEST_P(Keys, InUpToTwentyColumnsOfMixedTypes) {
  std::size_t next_type = 0;
  for (const int columns : {2, 2, 3, 3, 4, 5, 8, 9, 16, 17, 20}) {
    std::vector<data_type> types;
    while (std::ssize(types) < columns) {
      types.push_back(every_type()[next_type++ % every_type().size()]);
    }
    for (const spread where : {spread::dense, spread::scattered}) {
      SCOPED_TRACE(testing::Message() << columns << " columns from " << to_string(types.front()));
      expect_keys_work(ctx(), upload(keys_differing_in_one_column(types, where), 2));
    }
  }
}

TEST_P(Keys, InTwentyColumnsSmallEnoughToShareAWord) {
  for (const type_id type : {type_id::boolean, type_id::int64}) {
    expect_keys_work(ctx(), upload(keys_differing_in_one_column(std::vector<data_type>(20, type), spread::dense)));
  }
}

TEST_P(Keys, InStringsDifferingInOneByteOrInLength) {
  for (const type_id type : {type_id::string, type_id::large_binary, type_id::string_view}) {
    for (const std::size_t longest : {0, 3, 4, 7, 8, 15, 16, 70}) {
      SCOPED_TRACE(testing::Message() << to_string(type) << " of up to " << longest << " bytes");
      expect_keys_work(ctx(), upload({near_strings(type, longest)}, 1));
    }
  }
}

TEST_P(Keys, InStringsDoNotRunAcrossColumns) {
  for (const std::string& stem : {std::string(), std::string(20, 'a')}) {
    const test_table input = upload({{"a", type_id::string, {stem + "aa", stem + "a", stem, {}, ""}},
                                     {"b", type_id::string, {stem, stem + "a", stem + "aa", "", {}}}});
    EXPECT_EQ(distinct_count(ctx(), input.view()), 5);
  }
}

TEST_P(Keys, InASliceHaveOnlyItsNulls) {
  numbers ids(70, 0);
  ids[65] = null_number;
  const test_table input = upload({make_column("k", type_id::int32, ids)});
  EXPECT_EQ(download_numbers(ctx(), distinct_indices(ctx(), input.view().slice(30, 40), {}, keep::none)), numbers{35});
  EXPECT_EQ(distinct_count(ctx(), input.view().slice(30, 35)), 1);
}

WARPKEY_SUITE_PER_STRATEGY(SpecialKeys);

TEST_P(SpecialKeys, AllNansAreOneAndKeepTheirBits) {
  const test_table input = upload({doubles("k", {3, -not_a_number, 1, 3, not_a_number, 1})});
  expect_table(ctx(), distinct(ctx(), input.view()), {doubles("k", {3, -not_a_number, 1})});
}

TEST_P(SpecialKeys, BothZerosAreOneAndKeepTheirBits) {
  EXPECT_EQ(group_by(ctx(), upload({doubles("k", {-0.0, 0.0, -0.0})}).view(), {"k"}, {}).rows(), 1);
  const host_table negative{doubles("k", {-0.0})};
  expect_table(ctx(), distinct(ctx(), upload({doubles("k", {-0.0, -0.0})}).view(), {}, keep::any), negative);
}

TEST_P(SpecialKeys, EqualEntriesOfADictionaryKeepTheirBits) {
  const test_table input = upload({as_dictionary(doubles("k", {0.0, -0.0, not_a_number, -not_a_number})),
                                   integers("other", type_id::int8, {0, 1, 2, 3})});
  for (const keep which : every_keep) expect_distinct(ctx(), input, {}, which);
  expect_table(ctx(), sort(ctx(), input.view(), {{"k"}, {"other"}}), input.host());
}

TEST_P(SpecialKeys, NullsAreOneWhateverLiesUnderThem) {
  for (const type_id type : {type_id::boolean, type_id::int64, type_id::string, type_id::binary_view}) {
    SCOPED_TRACE(to_string(type));
    const test_table input =
        upload({make_column("a", type_id::int32, numbers(100, 7)), make_column("b", type, numbers(100, null_number))});
    EXPECT_EQ(distinct_count(ctx(), input.view()), 1);
    expect_group_by(ctx(), input, {"b"}, {row_count()});
  }
}

TEST_P(SpecialKeys, MarkersAndExtremesAreOrdinary) {
  // The first seven ids are 0, -1, the extremes, and the markers as stored and with the sign flipped.
  const numbers ids = random_ids(600, 8);
  const host_column other = make_column("other", type_id::int64, random_ids(600, 8, 2));
  const host_column values = make_column("v", type_id::int32, with_nulls(sequence(600)));
  const std::vector<host_table> key_sets{
      {make_column("k", type_id::int32, ids)},
      {make_column("k", type_id::uint32, ids)},
      {make_column("k", type_id::int64, ids)},
      {make_column("k", type_id::uint64, ids)},
      {make_column("k", type_id::uint64, with_nulls(ids))},
      {make_column("k", type_id::int64, ids), other},
      {make_column("k", type_id::uint64, ids), {"other", type_id::uint64, other.cells}}};
  for (host_table rows : key_sets) {
    SCOPED_TRACE(testing::Message() << rows.size() << " x " << to_string(rows.front().type));
    const test_table keys = upload(rows);
    expect_keys_work(ctx(), keys);
    // Keys are packed differently once their range has been sampled.
    tune({.sample_rows = 100});
    expect_keys_work(ctx(), keys);
    tune({});
    rows.push_back(values);
    expect_group_by(ctx(), upload(rows), keys.view().names(),
                    {aggregate_of(agg::sum, "v"), aggregate_of(agg::last, "v")});
  }
}

TEST_P(SpecialKeys, AMarkerMayBeTheOnlyKey) {
  for (const key_width width : {key_width::bits32, key_width::bits64, key_width::bits128}) {
    SCOPED_TRACE(to_string(width));
    tune({.narrowest_key = width});
    expect_distinct(ctx(), upload({integers("k", type_id::uint32, {marker32, marker32})}), {}, keep::any);
    expect_distinct(ctx(), upload({integers("k", type_id::uint64, {marker64})}), {}, keep::none);
  }
}

}  // namespace
}  // namespace warpkey::test
