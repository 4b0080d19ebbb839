// Pieces of a table, and coroutines that give them out one by one.
#pragma once

#include <generator>
#include <optional>
#include <utility>
#include <vector>

#include "core/backend.hpp"
#include "warpkey/table.hpp"

namespace warpkey::detail {

struct extent {
  i64 rows = 0;
  i64 bytes = 0;

  extent& operator+=(extent other) {
    rows += other.rows;
    bytes += other.bytes;
    return *this;
  }

  friend extent operator+(extent a, extent b) { return a += b; }

  [[nodiscard]] bool is_within(extent most) const { return rows <= most.rows && bytes <= most.bytes; }

  [[nodiscard]] extent divided_by(i64 parts) const { return {rows / parts, bytes / parts}; }
};

struct batch {
  table_view view;
  std::shared_ptr<const void> owner;
  device location;
  /// About what its decoded rows take, with a number for each.
  i64 bytes = 0;

  [[nodiscard]] i64 rows() const { return view.rows(); }

  [[nodiscard]] extent extent_of(i64 first, i64 count) const;
  [[nodiscard]] batch slice(i64 first, i64 count) const;

  [[nodiscard]] batch select(const column_names& names) const { return {view.select(names), owner, location, bytes}; }
};

/// Never none: a table without rows is one batch without.
using batches = std::vector<batch>;

inline extent extent_of(const batch& part) { return {part.rows(), part.bytes}; }

extent extent_of(const batches& parts);

/// How many of its rows are within `most`: at least one, if it has any.
i64 rows_within(extent whole, extent most);

/// Adds the pieces that hold rows [first, first + count) to `result`.
void append_slice(const batches& parts, i64 first, i64 count, batches& result);

/// A `batch::bytes`. The view must be on the device.
i64 measure(backend& device, const table_view& rows);

/// It gives at least one batch, which may have no rows. Its coroutine must take its arguments by value, or refer only
/// to what outlives it. Keep `?:` out of `co_yield`, where GCC 16 evaluates the arguments of both branches.
using batch_source = std::generator<batch>;

/// Reads a source on demand, and frees it as soon as it ends or fails.
class batch_cursor {
 public:
  explicit batch_cursor(batch_source source) : source_(std::move(source)) {}

  std::optional<batch> next();

 private:
  std::optional<batch_source> source_;
  std::optional<std::ranges::iterator_t<batch_source>> place_;
};

batch_source source_of(batches parts);

}  // namespace warpkey::detail
