#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "generate.hpp"

namespace warpkey::test {
namespace {

using reals = std::vector<long double>;

constexpr long double rounding = 1e-11L;

expected_value approximately(long double value, long double tolerance) {
  return {bytes_of(static_cast<double>(value)), std::isfinite(value) ? static_cast<double>(tolerance) : 0};
}

expected_value sum_divided_by(const reals& values, long double divisor) {
  long double sum = 0;
  long double magnitude = 0;
  for (const long double value : values) {
    sum += value;
    magnitude += std::abs(value);
  }
  return approximately(sum / divisor, rounding * magnitude / divisor);
}

expected_value product(const reals& values) {
  long double result = 1;
  double exponents = 0;
  for (const long double value : values) {
    result *= value;
    exponents += std::isnormal(value) ? std::abs(std::log2(std::abs(static_cast<double>(value)))) : 0;
  }
  if (exponents > 1000) {
    return {bytes_of(0.0), std::numeric_limits<double>::infinity()};
  }
  return approximately(result, rounding * std::abs(result));
}

expected_value spread_of(const reals& values, agg function) {
  if (values.size() < 2) {
    return {};
  }
  const auto count = static_cast<long double>(values.size());
  long double mean = 0;
  for (const long double value : values) {
    mean += value - values.front();
  }
  mean = values.front() + (mean / count);
  long double squares = 0;
  for (const long double value : values) {
    squares += (value - mean) * (value - mean);
  }
  // Rounding the inputs to float64 may move the deviation by about 1e-16 of the mean. Cancellation would move it by
  // 1e-8.
  const long double deviation = std::sqrt(squares / (count - 1));
  const long double slack = (1e-9L * deviation) + (1e-13L * std::abs(mean));
  return function == agg::std ? approximately(deviation, slack)
                              : approximately(deviation * deviation, slack * ((2 * deviation) + slack));
}

bool is_time(const data_type& type) { return type.id >= type_id::date32 && type.id <= type_id::duration; }

expected_value time_mean(const data_type& type, const std::vector<std::string>& values) {
  const int128 count = std::ssize(values);
  int128 total = 0;
  for (const std::string& value : values) {
    total += to_integer(type, value) * (type.id == type_id::date32 ? 86'400'000 : 1);
  }
  const int128 remainder = ((total % count) + count) % count;
  return {
      integer_bytes(result_type(agg::mean, type), ((total - remainder) / count) + (2 * remainder >= count ? 1 : 0))};
}

expected_value arithmetic(agg function, const data_type& type, const std::vector<std::string>& values) {
  if (function == agg::sum && family_of(type) != family::floating) {
    int128 sum = 0;
    for (const std::string& value : values) {
      sum += to_integer(type, value);
    }
    return {integer_bytes(result_type(function, type), sum)};
  }
  reals converted;
  for (const std::string& value : values) {
    converted.push_back(to_real(type, value));
  }
  switch (function) {
    case agg::sum: return sum_divided_by(converted, 1);
    case agg::mean: return sum_divided_by(converted, static_cast<long double>(converted.size()));
    case agg::product: return product(converted);
    default: return spread_of(converted, function);
  }
}

/// The position of the first least or greatest value.
std::size_t extreme(const data_type& type, const std::vector<std::string>& values, bool greatest) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (greatest ? is_less(type, values[best], values[i]) : is_less(type, values[i], values[best])) {
      best = i;
    }
  }
  return best;
}

bool precedes(const sort_key& key, const data_type& type, const cell& a, const cell& b) {
  if (!a || !b) {
    return key.placement == nulls::last ? a.has_value() : b.has_value();
  }
  return key.order == direction::ascending ? is_less(type, *a, *b) : is_less(type, *b, *a);
}

}  // namespace

row_key key_of(const host_table& input, const column_names& keys, std::size_t row) {
  row_key key;
  for (const std::string& name : keys) {
    const host_column& values = column_named(input, name);
    key.push_back(canonical(values.type, values.cells.at(row)));
  }
  return key;
}

grouping group_rows(const host_table& input, const column_names& keys) {
  grouping groups;
  for (std::int64_t row = 0; row < std::ssize(input.front().cells); ++row) {
    const auto [entry, is_new] = groups.group_of.try_emplace(key_of(input, keys, row), groups.rows.size());
    if (is_new) {
      groups.rows.emplace_back();
    }
    groups.rows[entry->second].push_back(row);
  }
  return groups;
}

numbers kept_rows(const grouping& groups, keep which) {
  numbers kept;
  for (const numbers& rows : groups.rows) {
    if (which != keep::none || rows.size() == 1) {
      kept.push_back(which == keep::last ? rows.back() : rows.front());
    }
  }
  std::ranges::sort(kept);
  return kept;
}

numbers sorted_rows(const host_table& input, const std::vector<sort_key>& by) {
  std::vector<const host_column*> columns(by.size());
  std::ranges::transform(by, columns.begin(), [&](const sort_key& key) { return &column_named(input, key.name); });
  numbers rows = sequence(std::ssize(input.front().cells));
  std::ranges::sort(rows, [&](std::int64_t left, std::int64_t right) {
    for (std::size_t i = 0; i < by.size(); ++i) {
      const host_column& values = *columns[i];
      if (precedes(by[i], values.type, values.cells[left], values.cells[right])) {
        return true;
      }
      if (precedes(by[i], values.type, values.cells[right], values.cells[left])) {
        return false;
      }
    }
    return left < right;
  });
  return rows;
}

bool supports(agg function, const data_type& type) {
  const bool is_number = type.id <= type_id::float64 || (is_decimal(type) && type.id != type_id::decimal256);
  switch (function) {
    case agg::sum: return is_number || type.id == type_id::duration;
    case agg::mean: return is_number || is_time(type);
    case agg::product:
    case agg::var:
    case agg::std: return is_number;
    case agg::any:
    case agg::all: return family_of(type) == family::boolean;
    default: return true;
  }
}

data_type copied_type(const data_type& type) {
  switch (type.id) {
    case type_id::string_view: return type_id::large_string;
    case type_id::binary_view: return type_id::large_binary;
    default: return type;
  }
}

data_type result_type(agg function, const data_type& type) {
  switch (function) {
    case agg::count: return type_id::int64;
    case agg::argmin:
    case agg::argmax: return type_id::int32;
    case agg::any:
    case agg::all: return type_id::boolean;
    case agg::min:
    case agg::max:
    case agg::first:
    case agg::last: return copied_type(type);
    default: break;
  }
  if (function == agg::mean && is_time(type)) {
    return type.id <= type_id::date64 ? data_type::temporal(type_id::timestamp, time_unit::millisecond) : type;
  }
  if (function != agg::sum || family_of(type) == family::floating) {
    return type_id::float64;
  }
  if (is_decimal(type)) {
    return data_type::decimal(type_id::decimal128, 38, type.scale);
  }
  if (type.id == type_id::duration) {
    return type;
  }
  return family_of(type) == family::unsigned_integer ? type_id::uint64 : type_id::int64;
}

expected_value aggregate(agg function, const host_column& input, const numbers& rows) {
  if (function == agg::first || function == agg::last) {
    return {input.cells[function == agg::first ? rows.front() : rows.back()]};
  }
  std::vector<std::string> values;
  numbers value_rows;
  for (const std::int64_t row : rows) {
    if (const cell& value = input.cells[row]) {
      values.push_back(*value);
      value_rows.push_back(row);
    }
  }
  if (function == agg::count) {
    return {integer_bytes(type_id::int64, values.size())};
  }
  if (values.empty()) {
    return {};
  }
  switch (function) {
    case agg::min:
    case agg::all: return {values[extreme(input.type, values, false)]};
    case agg::max:
    case agg::any: return {values[extreme(input.type, values, true)]};
    case agg::argmin:
    case agg::argmax:
      return {integer_bytes(type_id::int32, value_rows[extreme(input.type, values, function == agg::argmax)])};
    default:
      return function == agg::mean && is_time(input.type) ? time_mean(input.type, values)
                                                          : arithmetic(function, input.type, values);
  }
}

}  // namespace warpkey::test
