#include "expect_join.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "expect.hpp"

namespace warpkey::test {
namespace {

using std::int64_t;

/// The same for equal values of all types that compare.
cell comparable(const data_type& type, const cell& value) {
  cell own = canonical(type, value);
  if (!own || family_of(type) == family::bytes || family_of(type) == family::boolean) return own;
  if (family_of(type) == family::floating) {
    return canonical(type_id::float64, bytes_of(static_cast<double>(to_real(type, *own))));
  }
  return type.id == type_id::decimal256 ? own : bytes_of(to_integer(type, *own));
}

}  // namespace

pair_list reference_pairs(const host_table& left, const host_table& right, const join_options& options) {
  const auto key_of = [](const host_table& keys, int64_t row) {
    std::vector<cell> key;
    for (const host_column& part : keys) key.push_back(comparable(part.type, part.cells[row]));
    return key;
  };
  std::map<std::vector<cell>, numbers> rows_of_key;
  const int64_t right_rows = std::ssize(right.front().cells);
  for (int64_t row = 0; row < right_rows; ++row) {
    const std::vector<cell> key = key_of(right, row);
    if (options.nulls_equal || !std::ranges::contains(key, cell())) rows_of_key[key].push_back(row);
  }
  const join_kind how = options.how;
  pair_list pairs;
  std::vector<bool> is_matched(right_rows);
  for (int64_t row = 0; row < std::ssize(left.front().cells); ++row) {
    const numbers& partners = rows_of_key[key_of(left, row)];
    if (partners.empty() ? how == join_kind::left || how == join_kind::full || how == join_kind::anti
                         : how == join_kind::semi) {
      pairs.emplace_back(row, null_number);
    } else if (how != join_kind::anti) {
      for (const int64_t partner : partners) is_matched[pairs.emplace_back(row, partner).second] = true;
    }
  }
  for (int64_t row = 0; row < right_rows && (how == join_kind::right || how == join_kind::full); ++row) {
    if (!is_matched[row]) pairs.emplace_back(null_number, row);
  }
  return pairs;
}

pair_list download_pairs(context& ctx, const join_pairs& pairs) {
  const numbers left = download_numbers(ctx, pairs.left);
  const numbers right = download_numbers(ctx, pairs.right);
  pair_list result;
  for (std::size_t at = 0; at < left.size(); ++at)
    result.emplace_back(left[at], right.empty() ? null_number : right.at(at));
  return result;
}

void expect_join(context& ctx, const test_table& left, const test_table& right, join_options options) {
  SCOPED_TRACE(testing::Message() << "kind " << static_cast<int>(options.how) << ", nulls equal "
                                  << options.nulls_equal);
  pair_list expected = reference_pairs(left.host(), right.host(), options);
  EXPECT_EQ(join_size(ctx, left.view(), right.view(), options), std::ssize(expected));
  pair_list unordered = download_pairs(ctx, join_indices(ctx, left.view(), right.view(), options));
  options.order = join_order::left;
  EXPECT_EQ(download_pairs(ctx, join_indices(ctx, left.view(), right.view(), options)), expected);
  std::ranges::sort(unordered);
  std::ranges::sort(expected);
  EXPECT_EQ(unordered, expected);
}

void expect_joined_table(context& ctx, const test_table& left, const test_table& right, const column_names& on,
                         join_options options) {
  options.order = join_order::left;
  const auto keys_of = [&](const test_table& side) {
    host_table keys;
    for (const std::string& name : on) keys.push_back(column_named(side.host(), name));
    return keys;
  };
  numbers left_rows;
  numbers right_rows;
  for (const auto& [from_left, from_right] : reference_pairs(keys_of(left), keys_of(right), options)) {
    left_rows.push_back(from_left);
    right_rows.push_back(from_right);
  }
  host_table expected = rows_of(left.host(), left_rows);
  for (host_column& other : rows_of(right.host(), right_rows)) {
    const auto same_name = std::ranges::find(expected, other.name, &host_column::name);
    if (std::ranges::contains(on, other.name)) {
      for (std::size_t at = 0; at < left_rows.size(); ++at) {
        if (left_rows[at] == null_number || options.how == join_kind::right) same_name->cells[at] = other.cells[at];
      }
    } else if (options.how != join_kind::semi && options.how != join_kind::anti) {
      if (same_name != expected.end()) other.name += options.suffix;
      expected.push_back(std::move(other));
    }
  }
  expect_table(ctx, join(ctx, left.view(), right.view(), on, on, options), expected);
}

}  // namespace warpkey::test
