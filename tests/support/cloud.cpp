#include "cloud.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "generate.hpp"

namespace warpkey::test {
namespace {

std::vector<point> rounded(std::vector<point> points, std::uint32_t width) {
  for (point& each : points) {
    for (double& coordinate : each) {
      coordinate = width == 4 ? static_cast<float>(coordinate) : coordinate;
    }
  }
  return points;
}

/// Ends with the last point's z, so that reading a whole stride there is out of bounds.
raw_array packed(const std::vector<point>& points, point_layout layout) {
  raw_array result{{layout.width, number_kind::floating}};
  const std::int64_t size = points.empty() ? 0 : ((std::ssize(points) - 1) * layout.stride) + 3;
  for (std::int64_t index = 0; index < size; ++index) {
    const std::int64_t axis = index % layout.stride;
    const double value = axis < 3 ? points[index / layout.stride][axis] : std::numeric_limits<double>::quiet_NaN();
    result.bytes += layout.width == 4 ? bytes_of(static_cast<float>(value)) : bytes_of(value);
  }
  return result;
}

struct cell_hash {
  std::size_t operator()(const point& cell) const {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(cell.data()), sizeof(cell)});
  }
};

}  // namespace

std::vector<point> random_points(std::int64_t count, double side, std::uint64_t seed) {
  random_source random(seed);
  std::vector<point> points(count);
  for (point& each : points) {
    for (double& coordinate : each) {
      coordinate = side * ((static_cast<double>(random.next() >> 11U) * 0x1p-53) - 0.5);
    }
  }
  return points;
}

cloud::cloud(context& ctx, std::vector<point> points, const voxel_grid& grid, point_layout layout)
    : layout_(layout),
      grid_(grid),
      points_(rounded(std::move(points), layout.width)),
      memory_(ctx, packed(points_, layout), 1) {
  find_cells();
}

void cloud::find_cells() {
  std::unordered_map<point, std::int64_t, cell_hash> number_of;
  for (const point& each : points_) {
    if (!std::ranges::all_of(each, [](double coordinate) { return std::isfinite(coordinate); })) {
      inverse_.push_back(-1);
      continue;
    }
    point cell{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      // Adding zero turns -0.0 into 0.0.
      cell[axis] = std::floor((each[axis] - grid_.origin[axis]) / grid_.size) + 0.0;
    }
    const auto [entry, is_new] = number_of.try_emplace(cell, std::ssize(counts_));
    if (is_new) {
      first_points_.push_back(std::ssize(inverse_));
      counts_.push_back(0);
    }
    ++counts_[entry->second];
    inverse_.push_back(entry->second);
  }
}

point_array cloud::points() const {
  const std::int64_t stride = layout_.stride * layout_.width;
  return layout_.width == 4 ? point_array(memory_.data<float>(), std::ssize(points_), stride)
                            : point_array(memory_.data<double>(), std::ssize(points_), stride);
}

void cloud::expect_points(const raw_array& actual) const {
  std::vector<long double> sums(3 * counts_.size());
  std::vector<double> largest(sums.size());
  ASSERT_GE(actual.size(), std::ssize(sums));
  for (std::size_t row = 0; row < points_.size(); ++row) {
    for (std::size_t axis = 0; axis < 3 && inverse_[row] >= 0; ++axis) {
      const std::size_t index = (3 * inverse_[row]) + axis;
      sums[index] += points_[row][axis];
      largest[index] = std::max(largest[index], std::abs(points_[row][axis]));
    }
  }
  const bool single = layout_.width == 4;
  const bool exact = grid_.method == voxel_method::first;
  for (std::int64_t index = 0; index < std::ssize(sums); ++index) {
    const std::int64_t cell = index / 3;
    const long double value = to_real(single ? type_id::float32 : type_id::float64, {actual.at(index), layout_.width});
    const long double expected = exact ? points_[first_points_[cell]][index % 3] : sums[index] / counts_[cell];
    // Sums are in float64, so a float32 result is rounded only once.
    const double tolerance = exact ? 0 : largest[index] * (single ? 1.2e-7 : 1e-12);
    ASSERT_LE(std::abs(value - expected), tolerance) << "axis " << index % 3 << " of cell " << cell << " is " << value;
  }
}

voxel_outputs::voxel_outputs(context& ctx, const cloud& input, raw_type index_type)
    : index_type_(index_type),
      points_(ctx, input.coordinate_type(), 3 * input.points().count, 1),
      cells_(ctx, raw_type_of<std::int64_t>(), 1),
      counts_(ctx, index_type, input.points().count),
      inverse_(ctx, index_type, input.points().count),
      first_points_(ctx, index_type, input.points().count) {}

voxel_buffers voxel_outputs::buffers() const {
  return {points_.span(), cells_.data<std::int64_t>(), counts_.span(), inverse_.span(), first_points_.span()};
}

void voxel_outputs::expect_result_of(context& ctx, const cloud& input, bool required_only) const {
  ASSERT_EQ(cells_.download_count(ctx), std::ssize(input.counts()));
  input.expect_points(points_.download(ctx));
  if (!required_only) {
    counts_.expect_start(ctx, raw_integers(index_type_, input.counts()), "counts");
    inverse_.expect_start(ctx, raw_integers(index_type_, input.inverse()), "inverse");
    first_points_.expect_start(ctx, raw_integers(index_type_, input.first_points()), "first points");
  }
}

}  // namespace warpkey::test
