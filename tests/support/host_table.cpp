#include "host_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

namespace warpkey::test {
namespace {

template <class T>
T load(const std::string& bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), std::min(sizeof(T), bytes.size()));
  return value;
}

double half_to_double(unsigned bits) {
  const int exponent = static_cast<int>((bits >> 10U) & 31U);
  const unsigned fraction = bits & 1023U;
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  return bits >= 0x8000U ? -magnitude : magnitude;
}

bool is_negative(const data_type& type, const std::string& bytes) {
  return family_of(type) == family::signed_integer && static_cast<signed char>(bytes.back()) < 0;
}

}  // namespace

family family_of(const data_type& type) {
  using enum type_id;
  switch (type.id) {
    case boolean:
    case boolean_byte: return family::boolean;
    case uint8:
    case uint16:
    case uint32:
    case uint64: return family::unsigned_integer;
    case float16:
    case float32:
    case float64: return family::floating;
    default: return type.id >= string ? family::bytes : family::signed_integer;
  }
}

bool is_decimal(const data_type& type) { return type.id >= type_id::decimal32 && type.id <= type_id::decimal256; }

bool is_view(const data_type& type) { return type.id == type_id::string_view || type.id == type_id::binary_view; }

std::size_t cell_width(const data_type& type) {
  if (type.id == type_id::boolean) {
    return 1;
  }
  return is_view(type) ? 0 : static_cast<std::size_t>(byte_width(type));
}

const std::vector<data_type>& every_type() {
  static const std::vector<data_type> types = [] {
    using enum type_id;
    std::vector<data_type> all;
    for (int number = 0; number <= static_cast<int>(fixed_binary); ++number) {
      const auto id = static_cast<type_id>(number);
      switch (id) {
        case time32: all.push_back(data_type::temporal(id, time_unit::millisecond)); break;
        case time64:
        case timestamp:
        case duration: all.push_back(data_type::temporal(id, time_unit::microsecond)); break;
        case decimal32: all.push_back(data_type::decimal(id, 9, 2)); break;
        case decimal64: all.push_back(data_type::decimal(id, 18, 4)); break;
        case decimal128: all.push_back(data_type::decimal(id, 38, 6)); break;
        case decimal256: all.push_back(data_type::decimal(id, 76, 8)); break;
        case fixed_binary: all.push_back(data_type::fixed_binary(11)); break;
        default: all.emplace_back(id);
      }
    }
    return all;
  }();
  return types;
}

std::string integer_bytes(const data_type& type, int128 value) {
  std::string bytes = bytes_of(value);
  bytes.resize(cell_width(type), value < 0 ? '\xff' : '\0');
  return bytes;
}

int128 to_integer(const data_type& type, const std::string& bytes) {
  int128 value = is_negative(type, bytes) ? -1 : 0;
  std::memcpy(&value, bytes.data(), std::min(sizeof(value), bytes.size()));
  return value;
}

long double to_real(const data_type& type, const std::string& bytes) {
  switch (type.id) {
    case type_id::float16: return half_to_double(load<std::uint16_t>(bytes));
    case type_id::float32: return load<float>(bytes);
    case type_id::float64: return load<double>(bytes);
    default: return static_cast<long double>(to_integer(type, bytes)) / std::pow(10.0, type.scale);
  }
}

bool is_less(const data_type& type, const std::string& left, const std::string& right) {
  if (family_of(type) == family::bytes) {
    return left < right;
  }
  if (family_of(type) == family::floating) {
    const long double a = to_real(type, left);
    const long double b = to_real(type, right);
    return std::isnan(b) ? !std::isnan(a) : a < b;
  }
  if (is_negative(type, left) != is_negative(type, right)) {
    return is_negative(type, left);
  }
  return std::string(left.rbegin(), left.rend()) < std::string(right.rbegin(), right.rend());
}

cell canonical(const data_type& type, const cell& value) {
  if (!value || family_of(type) != family::floating) {
    return value;
  }
  const long double real = to_real(type, *value);
  if (std::isnan(real)) {
    return integer_bytes(type, -1);
  }
  return real == 0 ? integer_bytes(type, 0) : value;
}

host_column integers(std::string name, data_type type, std::initializer_list<std::optional<int128>> values) {
  host_column result{std::move(name), type};
  for (const auto& value : values) {
    result.cells.push_back(value ? cell{integer_bytes(type, *value)} : cell{});
  }
  return result;
}

host_column doubles(std::string name, std::initializer_list<std::optional<double>> values) {
  host_column result{std::move(name), type_id::float64};
  for (const auto& value : values) {
    result.cells.push_back(value ? cell{bytes_of(*value)} : cell{});
  }
  return result;
}

host_column as_dictionary(host_column values, type_id code_type) {
  values.code_type = code_type;
  return values;
}

const host_column& column_named(const host_table& input, const std::string& name) {
  const auto found = std::ranges::find(input, name, &host_column::name);
  if (found == input.end()) {
    throw std::logic_error("the table has no column " + name);
  }
  return *found;
}

host_column rows_of(const host_column& input, const numbers& rows) {
  host_column result{input.name, input.type, {}, input.code_type};
  for (const std::int64_t row : rows) {
    result.cells.push_back(row == null_number ? cell{} : input.cells.at(row));
  }
  return result;
}

host_table rows_of(const host_table& input, const numbers& rows) {
  host_table result;
  for (const host_column& values : input) {
    result.push_back(rows_of(values, rows));
  }
  return result;
}

}  // namespace warpkey::test
