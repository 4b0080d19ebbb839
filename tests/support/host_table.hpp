#pragma once

// Tables as plain host values, which the reference works on.

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "warpkey/type.hpp"

namespace warpkey::test {

using int128 = __int128_t;

/// A value's bytes as Arrow stores them, or null. Booleans of both kinds are one byte, 0 or 1.
using cell = std::optional<std::string>;

/// Row numbers or value numbers.
using numbers = std::vector<std::int64_t>;

/// The number that stands for a null.
inline constexpr std::int64_t null_number = -1;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct host_column {
  std::string name;
  data_type type;
  std::vector<cell> cells;
  /// When set, the column reaches the device as a dictionary with codes of this type.
  std::optional<type_id> code_type;
};

using host_table = std::vector<host_column>;

/// How a type's bytes are to be read.
enum class family : std::uint8_t { boolean, signed_integer, unsigned_integer, floating, bytes };

family family_of(const data_type& type);
bool is_decimal(const data_type& type);
bool is_view(const data_type& type);

/// The bytes in a cell, or 0 where that varies.
std::size_t cell_width(const data_type& type);

/// Every `type_id` once, with its parameters filled in.
const std::vector<data_type>& every_type();

template <class T>
std::string bytes_of(T value) {
  std::string bytes(sizeof(T), '\0');
  std::memcpy(bytes.data(), static_cast<const void*>(&value), sizeof(T));
  return bytes;
}

/// Cuts or sign-extends `value` to the type's width.
std::string integer_bytes(const data_type& type, int128 value);
int128 to_integer(const data_type& type, const std::string& bytes);

/// The value of any number, with a decimal's scale applied.
long double to_real(const data_type& type, const std::string& bytes);

/// The order of `min` and `max`.
bool is_less(const data_type& type, const std::string& left, const std::string& right);

/// The same bytes for all values that are one key.
cell canonical(const data_type& type, const cell& value);

host_column integers(std::string name, data_type type, std::initializer_list<std::optional<int128>> values);
host_column doubles(std::string name, std::initializer_list<std::optional<double>> values);
host_column as_dictionary(host_column values, type_id code_type = type_id::int32);

const host_column& column_named(const host_table& input, const std::string& name);

/// The given rows; `null_number` gives a null row.
host_column rows_of(const host_column& input, const numbers& rows);
host_table rows_of(const host_table& input, const numbers& rows);

}  // namespace warpkey::test
