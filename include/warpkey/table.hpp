#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "warpkey/column.hpp"

namespace warpkey {

using column_names = std::vector<std::string>;

struct named_view {
  std::string name;
  column_view values;
};

/// Borrowed columns of equal length with distinct names. Its methods copy no data.
class table_view {
 public:
  table_view() = default;
  /// Throws `invalid_argument` if lengths differ or a name repeats.
  explicit table_view(std::vector<named_view> columns);
  table_view(std::initializer_list<named_view> columns);

  [[nodiscard]] std::int64_t rows() const { return columns_.empty() ? 0 : columns_.front().values.size; }

  [[nodiscard]] const std::vector<named_view>& columns() const { return columns_; }

  [[nodiscard]] column_names names() const;

  /// Throws `unknown_column`.
  const column_view& operator[](std::string_view name) const;

  [[nodiscard]] table_view select(const column_names& names) const;

  /// Replaces the column of that name, or adds one at the end.
  [[nodiscard]] table_view with_column(std::string name, column_view values) const;

  [[nodiscard]] table_view slice(std::int64_t first, std::int64_t rows) const;

 private:
  std::vector<named_view> columns_;
};

struct named_column {
  std::string name;
  column values;
};

/// Owned columns of equal length with distinct names.
class table {
 public:
  table() = default;
  explicit table(std::vector<named_column> columns);

  [[nodiscard]] std::int64_t rows() const { return view_.rows(); }

  [[nodiscard]] const std::vector<named_column>& columns() const { return columns_; }

  /// Throws `unknown_column`.
  const column& operator[](std::string_view name) const;

  [[nodiscard]] const table_view& view() const { return view_; }

  operator const table_view&() const { return view_; }

  /// Hands the columns to the caller and leaves the table empty.
  std::vector<named_column> release() &&;

 private:
  std::vector<named_column> columns_;
  table_view view_;
};

}  // namespace warpkey
