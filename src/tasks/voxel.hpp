// Tasks that group points by the cells of a grid.
#pragma once

#include <cmath>

#include "keys/key_order.hpp"
#include "tasks/first_rows.hpp"

namespace warpkey::detail {

struct triple {
  double at[3];

  [[nodiscard]] WK_PORTABLE bool is_finite() const {
    // Anything else times zero is NaN.
    return (at[0] * 0) + (at[1] * 0) + (at[2] * 0) == 0;
  }
};

struct point_grid {
  const u8* points;
  i64 stride;
  u32 width;
  double size;
  triple origin;

  [[nodiscard]] WK_PORTABLE double coordinate(i64 row, i64 axis) const {
    const u8* first = points + (row * stride);
    return width == 4 ? load<float>(first + (4 * axis)) : load<double>(first + (8 * axis));
  }

  [[nodiscard]] WK_PORTABLE triple point(i64 row) const {
    return {{coordinate(row, 0), coordinate(row, 1), coordinate(row, 2)}};
  }

  /// Whole numbers held as doubles, which no distance from the origin can overflow.
  [[nodiscard]] WK_PORTABLE triple cell(const triple& point) const {
    triple result{};
    for (int axis = 0; axis < 3; ++axis) result.at[axis] = std::floor((point.at[axis] - origin.at[axis]) / size) + 0.0;
    return result;
  }
};

struct add_cells {
  point_grid grid;
  first_row_table table;

  WK_PORTABLE void operator()(i64 row) const {
    const triple point = grid.point(row);
    if (!point.is_finite()) {
      table.slot_of_row[row] = first_row_table::dropped;
      return;
    }
    const triple cell = grid.cell(point);
    u64 hash = 0;
    // The bits of a small whole number are all at the top.
    for (const double index : cell.at) hash = absorb(absorb(hash, bits_as<u64>(index) >> 32), bits_as<u64>(index));
    table.add(row, hash, [&](i64 other) {
      const triple found = grid.cell(grid.point(other));
      return found.at[0] == cell.at[0] && found.at[1] == cell.at[1] && found.at[2] == cell.at[2];
    });
  }
};

/// The sums of x, y and z and the count of each cell, at `stride` words times the cell's number.
struct cell_totals {
  /// Null where not wanted.
  u64* sums[3];
  u64* counts;
  i64 stride;
};

/// Sets a bit for each cell's first point, and adds every point to the totals kept at that first point's number.
/// The sums are of offsets from that point, which cannot overflow.
struct total_cells {
  point_grid grid;
  first_row_table table;
  cell_totals totals;
  u8* bitmap = nullptr;

  [[nodiscard]] WK_PORTABLE bool bit(i64 row) const {
    const i64 first = table.first_of(row);
    if (first < 0) return false;
    if (totals.counts != nullptr) atomic_add(totals.counts + (first * totals.stride), 1ULL);
    if (totals.sums[0] != nullptr) {
      const triple point = grid.point(row);
      const triple base = grid.point(first);
      for (int axis = 0; axis < 3; ++axis)
        atomic_add(reinterpret_cast<double*>(totals.sums[axis]) + (first * totals.stride),
                   point.at[axis] - base.at[axis]);
    }
    return first == row;
  }
};

/// Numbers each cell by 21 bits per axis, counted from near the first point. Flags a cell that lies too far for that,
/// or a point so large that sums could overflow.
struct pack_cells {
  static constexpr u64 dropped = ~0ULL;

  point_grid grid;
  double cells_per_unit;
  u64* output;
  u64* flag = nullptr;

  WK_PORTABLE void operator()(i64 row) const {
    constexpr double reach = 1 << 20;
    constexpr double summable = 0x1p990;
    const triple point = grid.point(row);
    const triple cell = grid.cell(point);
    const triple first = grid.point(0);

    u64 packed = 0;
    bool is_near = true;
    for (int axis = 0; axis < 3; ++axis) {
      const double centre =
          first.is_finite() ? std::floor((first.at[axis] - grid.origin.at[axis]) * cells_per_unit) : 0;
      const double offset = cell.at[axis] - centre;
      is_near &= offset >= -reach && offset < reach && std::fabs(point.at[axis]) < summable;
      packed = (packed << 21) | (is_near ? static_cast<u32>(offset + reach) : 0);
    }
    output[row] = point.is_finite() ? packed : dropped;
    if (point.is_finite() && !is_near) raise_flag(flag);
  }
};

struct mark_kept_cells {
  const u64* cells;
  mark_rows mark;

  WK_PORTABLE void operator()(i64 group) const {
    if (cells[group] != pack_cells::dropped) mark(group);
  }
};

/// Writes the results. Three items, one for each axis so that their writes join, make a group with a first row in
/// `first_rows`, or else a point of `table`.
struct finish_cells {
  point_grid grid;
  const u64* first_rows;
  first_row_table table;
  cell_totals totals;
  ranked_bitmap firsts;
  const i64* total;
  void* points;
  i64* cells;
  index_output counts;
  index_output inverse;
  index_output first_points;

  WK_PORTABLE void operator()(i64 third) const {
    const i64 item = third / 3;
    const auto axis = static_cast<int>(third % 3);
    if (third == 0 && cells != nullptr) *cells = *total;
    if (inverse.data != nullptr && axis == 0) {
      const i64 first = table.first_of(item);
      inverse.set(item, first < 0 ? first : firsts.rank(first));
    }
    const i64 row = first_rows != nullptr ? static_cast<i64>(first_rows[item]) : item;
    if (!firsts.has(row)) return;
    const i64 cell = firsts.rank(row);
    const i64 at = item * totals.stride;
    if (counts.data != nullptr && axis == 0) counts.set(cell, totals.counts[at]);
    if (first_points.data != nullptr && axis == 0) first_points.set(cell, row);
    const u64* sums = totals.sums[axis];
    double value = sums == nullptr || first_rows == nullptr ? grid.coordinate(row, axis) : 0;
    if (sums != nullptr) value += bits_as<double>(sums[at]) / static_cast<double>(totals.counts[at]);
    store_word(points, (3 * cell) + axis, grid.width,
               grid.width == 4 ? bits_as<u32>(static_cast<float>(value)) : bits_as<u64>(value));
  }
};

struct narrow_reals {
  const double* reals;
  float* output;

  WK_PORTABLE void operator()(i64 row) const { output[row] = static_cast<float>(reals[row]); }
};

}  // namespace warpkey::detail
