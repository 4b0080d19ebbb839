// Keeps one point for each occupied cell of a cubic grid.
//
// A point's cell is floor((p - origin) / size), computed in float64 and compared exactly, however far out it lies.
// Points with a coordinate that is not finite are dropped. Cells come out in order of first appearance.
// It takes up to 2^31 - 1 points.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "warpkey/array.hpp"
#include "warpkey/context.hpp"
#include "warpkey/table.hpp"

namespace warpkey {

/// Points whose x, y and z lie side by side, such as an array of `Eigen::Vector3f` or of padded PCL points.
struct point_array {
  /// `stride` is the bytes from one point to the next.
  point_array(const float* first, std::int64_t count, std::int64_t stride = 3 * sizeof(float))
      : first(first), count(count), stride(stride), width(sizeof(float)) {}

  point_array(const double* first, std::int64_t count, std::int64_t stride = 3 * sizeof(double))
      : first(first), count(count), stride(stride), width(sizeof(double)) {}

  const void* first;
  std::int64_t count;
  std::int64_t stride;
  /// Bytes per coordinate.
  std::uint32_t width;
};

enum class voxel_method : std::uint8_t { centroid, first };

struct voxel_grid {
  /// Must be positive and finite.
  double size;
  voxel_method method = voxel_method::centroid;
  std::array<double, 3> origin{};
};

struct voxel_extras {
  /// Columns with a row for each point. With `centroid`, float columns are averaged, skipping nulls (float16 gives
  /// float32). All others, and all with `first`, come from the cell's first point.
  table_view attributes;
  bool counts = false;
  bool inverse = false;
};

struct voxels {
  /// x, y and z of one cell after another, in the input's type.
  column points;
  table attributes;
  /// int64: the points in each cell.
  std::optional<column> counts;
  /// An index column: each point's cell, or -1 if it was dropped.
  std::optional<column> inverse;

  [[nodiscard]] std::int64_t cells() const { return points.size() / 3; }
};

voxels voxel_downsample(context& ctx, point_array points, const voxel_grid& grid, const voxel_extras& extras = {});

/// The caller's memory on the context's device. Each array has room for as many cells as there are points, and none
/// may overlap another or the input. Those left empty are not computed, but `points` and `cells` are needed.
struct voxel_buffers {
  /// Three floats or doubles for each cell, as in the input.
  output_array points;
  /// Gets the number of cells.
  std::int64_t* cells;
  /// These three are 32- or 64-bit integers, signed for `inverse`. `first_points` lets callers gather attributes.
  output_array counts = {};
  output_array inverse = {};
  output_array first_points = {};
};

/// Never waits, so it can be captured in a CUDA graph.
void voxel_downsample_async(context& ctx, point_array points, const voxel_grid& grid, const voxel_buffers& output);

}  // namespace warpkey
