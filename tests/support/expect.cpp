#include "expect.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>

#include "reference.hpp"
#include "warpkey/unique.hpp"

namespace warpkey::test {
namespace {

std::string describe(const data_type& type, const cell& value) {
  if (!value) {
    return "null";
  }
  const std::string bytes = testing::PrintToString(*value);
  return family_of(type) == family::bytes
             ? bytes
             : (testing::Message() << static_cast<double>(to_real(type, *value)) << " " << bytes).GetString();
}

std::string describe(keep which) {
  constexpr std::array names{"first", "last", "any", "none"};
  return std::string("keep ") + names.at(static_cast<std::size_t>(which));
}

column_names names_of(const host_table& rows) {
  column_names names;
  for (const host_column& values : rows) {
    names.push_back(values.name);
  }
  return names;
}

column_names keys_or_all(const test_table& input, const column_names& on) {
  return on.empty() ? input.view().names() : on;
}

void expect_type(const host_column& actual, const data_type& expected) {
  EXPECT_TRUE(actual.type == expected) << actual.name << " is " << to_string(actual.type) << ", not "
                                       << to_string(expected);
}

void expect_column(const host_column& actual, const host_column& expected) {
  expect_type(actual, copied_type(expected.type));
  ASSERT_EQ(actual.cells.size(), expected.cells.size()) << "rows of " << actual.name;
  for (std::size_t row = 0; row < actual.cells.size(); ++row) {
    ASSERT_TRUE(actual.cells[row] == expected.cells[row])
        << "row " << row << " of " << actual.name << " is " << describe(actual.type, actual.cells[row]) << ", not "
        << describe(expected.type, expected.cells[row]);
  }
}

void expect_rows(const host_table& actual, const host_table& expected) {
  ASSERT_EQ(names_of(actual), names_of(expected));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    expect_column(actual[i], expected[i]);
  }
}

/// Finds the group of each of `result`'s rows, and fails unless every group occurs once.
void match_groups(const host_table& result, const column_names& keys, const grouping& groups,
                  std::vector<std::size_t>& matches) {
  ASSERT_EQ(result.front().cells.size(), groups.rows.size()) << "groups";
  std::vector<bool> seen(groups.rows.size());
  for (std::size_t row = 0; row < groups.rows.size(); ++row) {
    const auto found = groups.group_of.find(key_of(result, keys, row));
    ASSERT_TRUE(found != groups.group_of.end()) << "the key of row " << row << " is not in the input";
    ASSERT_FALSE(seen[found->second]) << "the key of row " << row << " repeats";
    seen[found->second] = true;
    matches.push_back(found->second);
  }
}

/// Each row of `result` must be, bit for bit, some row of its group.
void expect_any_row_per_group(const host_table& result, const host_table& input, const column_names& keys) {
  const grouping groups = group_rows(input, keys);
  std::vector<std::size_t> matches;
  ASSERT_EQ(result.size(), input.size());
  ASSERT_NO_FATAL_FAILURE(match_groups(result, keys, groups, matches));
  numbers sources;
  for (std::size_t row = 0; row < matches.size(); ++row) {
    const numbers& candidates = groups.rows[matches[row]];
    const auto source = std::ranges::find_if(candidates, [&](std::int64_t candidate) {
      return std::ranges::equal(result, input, [&](const host_column& actual, const host_column& original) {
        return actual.cells[row] == original.cells[candidate];
      });
    });
    ASSERT_TRUE(source != candidates.end()) << "row " << row << " is not a row of the input";
    sources.push_back(*source);
  }
  expect_rows(result, rows_of(input, sources));
}

bool is_sorted_by(const host_table& rows, const column_names& names) {
  std::vector<sort_key> keys;
  for (const std::string& name : names) {
    keys.push_back({name});
  }
  return std::ranges::is_sorted(sorted_rows(rows, keys));
}

bool is_acceptable(agg function, const data_type& type, const cell& actual, const expected_value& expected) {
  if (!actual || !expected.value || function == agg::first || function == agg::last) {
    return actual == expected.value;
  }
  if (expected.tolerance > 0) {
    return std::isinf(expected.tolerance) ||
           std::abs(to_real(type, *actual) - to_real(type, *expected.value)) <= expected.tolerance;
  }
  return canonical(type, actual) == canonical(type, expected.value);
}

void expect_aggregate(const host_column& actual, const host_table& input, const aggregation& wanted,
                      const grouping& groups, const std::vector<std::size_t>& matches) {
  const host_column& values = wanted.input ? column_named(input, *wanted.input) : input.front();
  const data_type type = result_type(wanted.function, values.type);
  expect_type(actual, type);
  for (std::size_t row = 0; row < matches.size(); ++row) {
    const numbers& rows = groups.rows[matches[row]];
    const expected_value expected =
        wanted.input ? aggregate(wanted.function, values, rows) : expected_value{integer_bytes(type, rows.size())};
    ASSERT_TRUE(is_acceptable(wanted.function, type, actual.cells[row], expected))
        << actual.name << " of " << to_string(values.type) << " over the " << rows.size() << " rows from row "
        << rows.front() << " is " << describe(actual.type, actual.cells[row]) << ", not "
        << describe(type, expected.value);
  }
}

}  // namespace

aggregation aggregate_of(agg function, const std::string& input) {
  return {std::string(to_string(function)) + "(" + input + ")", input, function};
}

aggregation row_count() { return {"rows", std::nullopt, agg::count}; }

std::vector<aggregation> every_aggregate(const host_table& rows, const column_names& inputs) {
  std::vector<aggregation> aggregations{row_count()};
  for (const std::string& name : inputs) {
    for (const agg function : every_agg) {
      if (supports(function, column_named(rows, name).type)) {
        aggregations.push_back(aggregate_of(function, name));
      }
    }
  }
  return aggregations;
}

void expect_table(context& ctx, const table_view& actual, const host_table& expected) {
  expect_rows(download(ctx, actual), expected);
}

void expect_distinct(context& ctx, const test_table& input, const column_names& on, keep which) {
  SCOPED_TRACE("distinct, " + describe(which));
  const host_table result = download(ctx, distinct(ctx, input.view(), on, which));
  const column_names keys = keys_or_all(input, on);
  if (which == keep::any) {
    expect_any_row_per_group(result, input.host(), keys);
  } else {
    expect_rows(result, rows_of(input.host(), kept_rows(group_rows(input.host(), keys), which)));
  }
}

void expect_distinct_indices(context& ctx, const test_table& input, const column_names& on, keep which) {
  SCOPED_TRACE("distinct_indices, " + describe(which));
  const column indices = distinct_indices(ctx, input.view(), on, which);
  EXPECT_TRUE(indices.type() == type_id::int32);
  const numbers rows = download_numbers(ctx, indices);
  const column_names keys = keys_or_all(input, on);
  const grouping groups = group_rows(input.host(), keys);
  if (which == keep::any) {
    std::vector<std::size_t> matches;
    match_groups(rows_of(input.host(), rows), keys, groups, matches);
  } else {
    EXPECT_EQ(rows, kept_rows(groups, which));
  }
}

void expect_distinct_count(context& ctx, const test_table& input, const column_names& on) {
  EXPECT_EQ(distinct_count(ctx, input.view(), on), std::ssize(group_rows(input.host(), keys_or_all(input, on)).rows));
}

void expect_group_by(context& ctx, const test_table& input, const column_names& by,
                     const std::vector<aggregation>& aggregations, group_order order, float_results floats) {
  constexpr std::array orders{"any order", "first seen", "sorted"};
  SCOPED_TRACE(std::string("group_by, ") + orders.at(static_cast<std::size_t>(order)));
  const host_table result = download(ctx, group_by(ctx, input.view(), by, aggregations, order, floats));
  column_names names = by;
  for (const aggregation& wanted : aggregations) {
    names.push_back(wanted.name);
  }
  ASSERT_EQ(names_of(result), names);
  for (const std::string& name : by) {
    expect_type(column_named(result, name), copied_type(column_named(input.host(), name).type));
  }

  const grouping groups = group_rows(input.host(), by);
  std::vector<std::size_t> matches;
  ASSERT_NO_FATAL_FAILURE(match_groups(result, by, groups, matches));
  EXPECT_TRUE(order != group_order::first_seen || std::ranges::is_sorted(matches)) << "groups are out of order";
  EXPECT_TRUE(order != group_order::sorted || is_sorted_by(result, by)) << "groups are not sorted";
  for (const aggregation& wanted : aggregations) {
    expect_aggregate(column_named(result, wanted.name), input.host(), wanted, groups, matches);
  }
}

void expect_unique(context& ctx, const host_column& values) {
  const auto is_before = [&](const cell& a, const cell& b) { return a && (!b || is_less(values.type, *a, *b)); };
  std::map<cell, numbers, decltype(is_before)> groups(is_before);
  for (std::int64_t row = 0; row < std::ssize(values.cells); ++row) groups[values.cells[row]].push_back(row);
  numbers index;
  numbers counts;
  numbers inverse(values.cells.size());
  for (const auto& [value, rows] : groups) {
    for (const std::int64_t row : rows) inverse[row] = std::ssize(index);
    index.push_back(rows.front());
    counts.push_back(std::ssize(rows));
  }

  const test_table input(ctx, {values}, 2);
  for (const int wanted : {0, 1, 2, 4, 7}) {
    ctx.use_64_bit_indices(wanted == 7);
    const unique_values found =
        unique(ctx, input.view()[values.name], {(wanted & 1) != 0, (wanted & 2) != 0, (wanted & 4) != 0});
    const auto as_keys = [&](host_column own) {
      for (cell& value : own.cells) value = canonical(values.type, value);
      return own.cells;
    };
    EXPECT_TRUE(as_keys(download(ctx, found.values)) == as_keys(rows_of(values, index)));
    const auto expect = [&](const std::optional<column>& actual, int bit, const numbers& expected) {
      EXPECT_EQ(actual ? std::optional(download_numbers(ctx, *actual)) : std::nullopt,
                (wanted & bit) != 0 ? std::optional(expected) : std::nullopt);
    };
    expect(found.index, 1, index);
    expect(found.inverse, 2, inverse);
    expect(found.counts, 4, counts);
  }
}

void expect_keys_work(context& ctx, const test_table& keys) {
  expect_distinct(ctx, keys, {}, keep::any);
  expect_distinct_indices(ctx, keys, {}, keep::first);
  expect_group_by(ctx, keys, keys.view().names(), {row_count()});
}

void expect_error(bool (*has_type)(const error&), const std::function<void()>& call,
                  std::initializer_list<std::string> words) {
  try {
    call();
    ADD_FAILURE() << "no error about " << testing::PrintToString(words);
  } catch (const error& thrown) {
    const std::string message = thrown.what();
    EXPECT_TRUE(has_type(thrown)) << "the wrong type of error: " << message;
    for (const std::string& word : words) {
      EXPECT_TRUE(message.contains(word)) << "no \"" << word << "\" in: " << message;
    }
  }
}

}  // namespace warpkey::test
