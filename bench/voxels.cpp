#include "voxels.hpp"

#include <atomic>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "device_array.hpp"
#include "ids.hpp"
#include "mix.hpp"
#include "warpkey/voxel.hpp"

namespace warpkey::bench {
namespace {

constexpr double cell_size = 0.05;

struct cell_total {
  double sums[3];
  double count;
};

void add_atomically(double& total, double value) { std::atomic_ref(total).fetch_add(value, std::memory_order_relaxed); }

class voxel_centroids final : public table_workload {
 public:
  voxel_centroids(context& ctx, std::int64_t points)
      : extent_(cell_size * std::cbrt(0.28 * static_cast<double>(points))),
        coordinates_(tabulate(3 * points,
                              [&](std::int64_t index) {
                                return static_cast<float>(random_fraction(sequence::values, index) * extent_);
                              })),
        points_(ctx, coordinates_) {}

  [[nodiscard]] std::int64_t rows() const override { return points_.size() / 3; }

 private:
  [[nodiscard]] table compute(context& ctx) const override {
    return table_of("points", voxel_downsample(ctx, {points_.data(), rows()}, {.size = cell_size}).points);
  }

  void check_host_copy(const table_view& result) const override {
    // One more for a coordinate that was rounded up to the cube's face.
    const auto side = static_cast<std::uint32_t>(extent_ / cell_size) + 2;
    const std::int64_t cell_count = std::int64_t{side} * side * side;
    const id_array cells = tabulate(rows(), [&](std::int64_t point) {
      const auto along = [&](int axis) { return static_cast<std::uint32_t>(coordinate(point, axis) / cell_size); };
      return (((along(0) * side) + along(1)) * side) + along(2);
    });
    const host_array<cell_total> totals = totals_of(cells, cell_count);
    const std::vector<std::uint32_t> expected = in_order_of_appearance(cells, cell_count);

    const auto centroids = result["points"].values<float>();
    if (centroids.size() != 3 * expected.size()) {
      throw wrong_result(std::to_string(centroids.size() / 3) + " points for " + std::to_string(expected.size()) +
                         " cells");
    }
    require_of_each_row(std::ssize(centroids), "is no coordinate of its cell's centroid", [&](std::int64_t index) {
      const cell_total& total = totals[expected[index / 3]];
      return std::abs(centroids[index] - (total.sums[index % 3] / total.count)) <= 1e-6 * extent_;
    });
  }

  [[nodiscard]] double coordinate(std::int64_t point, int axis) const { return coordinates_[(3 * point) + axis]; }

  [[nodiscard]] host_array<cell_total> totals_of(const id_array& cells, std::int64_t cell_count) const {
    auto totals = tabulate(cell_count, [](std::int64_t) { return cell_total{}; });
    parallel_for(rows(), [&](std::int64_t point) {
      cell_total& total = totals[cells[point]];
      for (int axis = 0; axis < 3; ++axis) add_atomically(total.sums[axis], coordinate(point, axis));
      add_atomically(total.count, 1);
    });
    return totals;
  }

  static std::vector<std::uint32_t> in_order_of_appearance(const id_array& cells, std::int64_t cell_count) {
    std::vector<bool> seen(cell_count);
    std::vector<std::uint32_t> order;
    for (std::int64_t point = 0; point < cells.size(); ++point) {
      if (!seen[cells[point]]) order.push_back(cells[point]);
      seen[cells[point]] = true;
    }
    return order;
  }

  double extent_;
  host_array<float> coordinates_;
  device_array<float> points_;
};

}  // namespace

std::unique_ptr<workload> make_voxel_centroids(context& ctx, std::int64_t points) {
  return std::make_unique<voxel_centroids>(ctx, points);
}

}  // namespace warpkey::bench
