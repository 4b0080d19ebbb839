#pragma once

// Point clouds, and the voxels that they should give.

#include <array>
#include <cstdint>
#include <vector>

#include "raw_array.hpp"
#include "warpkey/voxel.hpp"

namespace warpkey::test {

using point = std::array<double, 3>;

/// Uniform in a cube around zero.
std::vector<point> random_points(std::int64_t count, double side, std::uint64_t seed = 1);

struct point_layout {
  /// Bytes per coordinate.
  std::uint32_t width = 4;
  /// Coordinates from one point to the next. NaNs fill the gaps.
  std::int64_t stride = 3;
};

/// Points on a device, and the result of a naive pass over them.
class cloud {
 public:
  cloud(context& ctx, std::vector<point> points, const voxel_grid& grid, point_layout layout = {});

  [[nodiscard]] point_array points() const;

  [[nodiscard]] const guarded_array& memory() const { return memory_; }

  [[nodiscard]] const voxel_grid& grid() const { return grid_; }

  [[nodiscard]] raw_type coordinate_type() const { return {layout_.width, number_kind::floating}; }

  [[nodiscard]] const numbers& first_points() const { return first_points_; }

  [[nodiscard]] const numbers& counts() const { return counts_; }

  [[nodiscard]] const numbers& inverse() const { return inverse_; }

  /// `actual` must start with each cell's coordinates.
  void expect_points(const raw_array& actual) const;

 private:
  void find_cells();

  point_layout layout_;
  voxel_grid grid_;
  /// Rounded to the layout's type.
  std::vector<point> points_;
  guarded_array memory_;
  numbers first_points_;
  numbers counts_;
  numbers inverse_;
};

/// Every output of the async form.
class voxel_outputs {
 public:
  voxel_outputs(context& ctx, const cloud& input, raw_type index_type);

  [[nodiscard]] voxel_buffers buffers() const;

  /// With `required_only`, just the points and their number.
  void expect_result_of(context& ctx, const cloud& input, bool required_only = false) const;

 private:
  raw_type index_type_;
  guarded_array points_, cells_, counts_, inverse_, first_points_;
};

}  // namespace warpkey::test
