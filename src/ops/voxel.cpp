#include "warpkey/voxel.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "core/trace.hpp"
#include "ops/array.hpp"
#include "ops/build.hpp"
#include "ops/first_rows.hpp"
#include "ops/grouping.hpp"
#include "ops/in_memory.hpp"
#include "ops/ordering.hpp"
#include "ops/validate.hpp"
#include "warpkey/group_by.hpp"

namespace warpkey {
namespace {

using namespace detail;

/// Every byte from the first coordinate to the last.
named_array extent_of(const point_array& points) {
  const i64 coordinates = points.count == 0 ? 0 : ((points.count - 1) * points.stride / points.width) + 3;
  return {"points", {points.first, coordinates, points.width, number_kind::floating}};
}

point_grid checked_grid(const context& ctx, const point_array& points, const voxel_grid& grid) {
  if (!std::isfinite(grid.size) || grid.size <= 0)
    throw invalid_argument("the voxel 'size' must be positive and finite");
  const triple origin{{grid.origin[0], grid.origin[1], grid.origin[2]}};
  if (!origin.is_finite()) throw invalid_argument("the voxel 'origin' must be finite");
  if (points.count < 0) throw invalid_argument("'points' has a negative count");
  if (points.count > INT32_MAX)
    throw limit_error("cannot take " + std::to_string(points.count) + " points: the limit is 2^31 - 1");
  if (points.stride < i64{3} * points.width || points.stride > INT32_MAX || points.stride % points.width != 0) {
    throw invalid_argument("the 'stride' of the points must be a whole number of coordinates, at least three, but is " +
                           std::to_string(points.stride) + " bytes");
  }
  require_on_device(ctx, extent_of(points));
  return {static_cast<const u8*>(points.first), points.stride, points.width, grid.size, origin};
}

/// The cells of some points and their totals, ready to be written out.
class found_cells {
 public:
  found_cells(backend& device, const point_grid& grid, i64 rows, bool wants_centroids, bool wants_counts)
      : device_(device),
        rows_(rows),
        items_(rows),
        wants_sums_(wants_centroids),
        wants_counts_(wants_counts || wants_centroids),
        task_{.grid = grid} {}

  /// Works for any points, and tells each its cell.
  void find_by_table(waiting wait) {
    const i64 stride = (wants_sums_ ? 3 : 0) + (wants_counts_ ? 1 : 0);
    const first_rows& found = table_.emplace(device_, rows_, rows_ * stride);
    task_.table = found.table;
    task_.totals = {.counts = wants_counts_ ? found.extra : nullptr, .stride = stride};
    for (int axis = 0; wants_sums_ && axis < 3; ++axis) task_.totals.sums[axis] = found.extra + 1 + axis;
    device_.run(add_cells{task_.grid, found.table}, rows_);
    count(make_bitmap(device_, total_cells{task_.grid, found.table, task_.totals}, rows_), wait);
  }

  /// Quicker for many points. False if they span too many cells to be numbered in 64 bits.
  bool try_find_by_grouping() {
    const point_grid& grid = task_.grid;
    const buffer packed = device_.allocate<u64>(rows_);
    if (raises_flag(device_, pack_cells{grid, 1 / grid.size, packed.data<u64>()}, rows_)) return false;
    state_program program;
    const int first_word = program.add(state_op::minimum, column_ref::row_numbers());
    const int count_word = wants_counts_ ? program.add_row_count() : -1;
    int sum_words[3] = {};
    for (int axis = 0; wants_sums_ && axis < 3; ++axis) {
      column_ref coordinate =
          column_ref::array(grid.points + (i64{axis} * grid.width), grid.width, value_kind::floating);
      coordinate.stride = static_cast<u32>(grid.stride);
      sum_words[axis] = program.add(state_op::add_float, coordinate);
    }
    const table_view view{{"cell", {type_id::uint64, rows_, packed.data()}}};
    const key_columns keys(device_, view);
    grouping found(device_, keys, program, group_identity::key);
    const table cells = found.take_keys();
    words_ = std::move(found.words());
    items_ = found.count();

    task_.first_rows = words_[first_word].data<u64>();
    task_.totals = {.counts = wants_counts_ ? words_[count_word].data<u64>() : nullptr, .stride = 1};
    for (int axis = 0; wants_sums_ && axis < 3; ++axis) task_.totals.sums[axis] = words_[sum_words[axis]].data<u64>();
    buffer bitmap = device_.allocate_zeroed<u64>(divide_up(rows_, 64));
    device_.run(mark_kept_cells{cells["cell"].buffers().data.data<u64>(), {{task_.first_rows}, bitmap.data<u64>()}},
                items_);
    count(std::move(bitmap), waiting::for_total);
    return true;
  }

  [[nodiscard]] i64 cells() const { return firsts_ ? firsts_->total() : 0; }

  void write(void* points, i64* cells, index_output counts, index_output inverse, index_output first_points) {
    task_.points = points;
    task_.cells = cells;
    task_.counts = counts;
    task_.inverse = inverse;
    task_.first_points = first_points;
    device_.run(task_, 3 * items_);
  }

 private:
  void count(buffer bitmap, waiting wait) {
    const counted_bitmap& firsts = firsts_.emplace(device_, std::move(bitmap), rows_, wait);
    task_.firsts = firsts.marks();
    task_.total = firsts.total_on_device();
  }

  backend& device_;
  i64 rows_;
  i64 items_;
  bool wants_sums_;
  bool wants_counts_;
  finish_cells task_;
  std::optional<first_rows> table_;
  std::vector<buffer> words_;
  std::optional<counted_bitmap> firsts_;
};

/// The mean of a float column in each cell. Dropped points, if any, form a group that sorts first.
column averaged(context& ctx, const column_view& values, const column_view& inverse, i64 cells) {
  backend& device = ctx.backend();
  const table means = in_memory::group_by(ctx, {{"cell", inverse}, {"values", values}}, {"cell"},
                                          {{"mean", "values", agg::mean}}, group_order::sorted);
  column result = gather(device, means["mean"].view().slice(means.rows() - cells, cells), row_list::all(cells));
  if (value_type(values).id == type_id::float64) return result;
  column_buffers wide = std::move(result).release();
  buffer narrow = device.allocate<float>(cells);
  device.run(narrow_reals{wide.data.data<double>(), narrow.data<float>()}, cells);
  return make_column(device, type_id::float32, cells, std::move(narrow), std::move(wide.validity));
}

}  // namespace

voxels voxel_downsample(context& ctx, point_array points, const voxel_grid& grid, const voxel_extras& extras) {
  const trace_range range("warpkey::voxel_downsample");
  backend& device = ctx.backend();
  const point_grid checked = checked_grid(ctx, points, grid);
  const auto& attributes = extras.attributes.columns();
  validate(device, extras.attributes);
  if (!attributes.empty() && extras.attributes.rows() != points.count) {
    throw invalid_argument("lengths differ: 'attributes' has " + std::to_string(extras.attributes.rows()) +
                           " rows, but there are " + std::to_string(points.count) + " points");
  }
  const bool is_centroid = grid.method == voxel_method::centroid;
  const auto is_averaged = [&](const named_view& attribute) {
    return is_centroid && kind_of(value_type(attribute.values)) == value_kind::floating;
  };
  const bool needs_inverse = extras.inverse || std::ranges::any_of(attributes, is_averaged);

  found_cells found(device, checked, points.count, is_centroid, extras.counts);
  if (needs_inverse || points.count <= most_rows_for_first_row_table || !found.try_find_by_grouping()) {
    found.find_by_table(waiting::for_total);
  }
  const i64 cells = found.cells();
  voxels result{blank_column(device, points.width == 4 ? type_id::float32 : type_id::float64, 3 * cells)};
  if (extras.counts) result.counts = blank_column(device, type_id::int64, cells);
  if (needs_inverse) result.inverse = blank_column(device, index_type(device, points.count), points.count);
  const buffer first_points = device.allocate<u32>(attributes.empty() ? 0 : cells);
  found.write(result.points.buffers().data.data(), nullptr, output_to(result.counts), output_to(result.inverse),
              {first_points.data(), 4});

  std::vector<named_column> reduced;
  reduced.reserve(attributes.size());
  for (const named_view& attribute : attributes) {
    reduced.push_back(
        {attribute.name, result.inverse && is_averaged(attribute)
                             ? averaged(ctx, attribute.values, *result.inverse, cells)
                             : gather(device, attribute.values, row_list::of_words(first_points, cells, 4))});
  }
  result.attributes = table(std::move(reduced));
  if (!extras.inverse) result.inverse.reset();
  return result;
}

void voxel_downsample_async(context& ctx, point_array points, const voxel_grid& grid, const voxel_buffers& output) {
  const trace_range range("warpkey::voxel_downsample_async");
  backend& device = ctx.backend();
  const point_grid checked = checked_grid(ctx, points, grid);
  const named_array arrays[] = {extent_of(points),
                                {"output.points", output.points},
                                {"output.cells", std::span{output.cells, 1}},
                                {"output.counts", output.counts},
                                {"output.inverse", output.inverse},
                                {"output.first_points", output.first_points}};
  require_same_type(arrays[0], arrays[1]);
  require_size(arrays[1], 3 * points.count, true);
  for (const named_array& array : arrays) {
    require_on_device(ctx, array);
    for (const named_array* earlier = arrays; earlier != &array; ++earlier) require_no_overlap(*earlier, array, false);
  }
  const auto optional = [&](const char* name, const output_array& array) {
    return array.size == 0 ? index_output{} : checked_indices(ctx, name, array, points.count, true);
  };
  const index_output counts = optional("output.counts", output.counts);
  const index_output inverse = optional("output.inverse", output.inverse);
  const index_output first_points = optional("output.first_points", output.first_points);
  if (inverse.data != nullptr && output.inverse.kind != number_kind::signed_integer)
    throw type_error("'output.inverse' must be signed");
  if (points.count == 0) return device.clear(output.cells, sizeof *output.cells);

  found_cells found(device, checked, points.count, grid.method == voxel_method::centroid, counts.data != nullptr);
  found.find_by_table(waiting::never);
  found.write(output.points.data, output.cells, counts, inverse, first_points);
}

}  // namespace warpkey
