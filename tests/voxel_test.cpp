// Voxel downsampling, against a naive pass over the points.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/cloud.hpp"
#include "support/failed_allocations.hpp"
#include "support/fixture.hpp"
#include "support/reference.hpp"

namespace warpkey::test {
namespace {

constexpr point_layout in_float64{.width = 8};
constexpr std::array every_method{voxel_method::centroid, voxel_method::first};

/// Past this many points, `voxel_downsample` takes another route unless it must give the inverse.
constexpr std::int64_t points_at_route_change = 1 << 20;

raw_array download_raw(context& ctx, const column& values, number_kind kind) {
  const column copy = to_host(ctx, values);
  const auto width = static_cast<std::uint32_t>(byte_width(values.type()));
  const char* bytes = copy.buffers().data.data<char>();
  return {{width, kind}, {bytes, bytes + (values.size() * width)}};
}

void expect_integers(context& ctx, const std::optional<column>& actual, bool wanted, const numbers& expected,
                     const std::string& what) {
  ASSERT_EQ(actual.has_value(), wanted) << what;
  if (actual) {
    const raw_array values = download_raw(ctx, *actual, number_kind::signed_integer);
    expect_same(values, raw_integers(values.type, expected), what);
  }
}

/// Checks all but the attributes.
voxels expect_voxels(context& ctx, const cloud& input, const voxel_extras& extras) {
  voxels result = voxel_downsample(ctx, input.points(), input.grid(), extras);
  EXPECT_EQ(result.cells(), std::ssize(input.counts()));
  EXPECT_TRUE(result.points.type() == (input.points().width == 4 ? type_id::float32 : type_id::float64));
  input.expect_points(download_raw(ctx, result.points, number_kind::floating));
  expect_integers(ctx, result.counts, extras.counts, input.counts(), "counts");
  expect_integers(ctx, result.inverse, extras.inverse, input.inverse(), "inverse");
  return result;
}

void expect_each_form(context& ctx, const cloud& input) {
  expect_voxels(ctx, input, {});
  expect_voxels(ctx, input, {.counts = true, .inverse = true});
  const voxel_outputs outputs(ctx, input, int32);
  voxel_downsample_async(ctx, input.points(), input.grid(), outputs.buffers());
  outputs.expect_result_of(ctx, input);
}

void expect_means(const host_column& actual, const host_column& values, const cloud& input) {
  EXPECT_TRUE(actual.type == (values.type == type_id::float64 ? type_id::float64 : type_id::float32)) << values.name;
  std::vector<numbers> members(input.counts().size());
  for (std::int64_t row = 0; row < std::ssize(input.inverse()); ++row) {
    if (input.inverse()[row] >= 0) {
      members[input.inverse()[row]].push_back(row);
    }
  }
  ASSERT_EQ(actual.cells.size(), members.size());
  for (std::size_t index = 0; index < members.size(); ++index) {
    const cell expected = aggregate(agg::mean, values, members[index]).value;
    const cell& found = actual.cells[index];
    ASSERT_EQ(found.has_value(), expected.has_value()) << values.name << " of cell " << index;
    if (found && expected) {
      ASSERT_NEAR(to_real(actual.type, *found), to_real(type_id::float64, *expected), 1e-6) << values.name;
    }
  }
}

void expect_attributes(context& ctx, const cloud& input, const test_table& attributes) {
  const voxels result = expect_voxels(ctx, input, {.attributes = attributes.view()});
  ASSERT_EQ(result.attributes.view().names(), attributes.view().names());
  for (const host_column& values : attributes.host()) {
    if (input.grid().method == voxel_method::centroid && family_of(values.type) == family::floating) {
      expect_means(download(ctx, result.attributes[values.name].view()), values, input);
    } else {
      expect_table(ctx, result.attributes.view().select({values.name}), {rows_of(values, input.first_points())});
    }
  }
}

/// Spoils one coordinate of every seventh point, starting with the first.
std::vector<point> with_non_finite(std::vector<point> points) {
  random_source random(3);
  for (std::size_t row = 0; row < points.size(); row += 7) {
    points[row][row % 3] = random.pick({not_a_number, infinity, -infinity});
  }
  return points;
}

/// Pairs that share a cell, and cells whose numbers agree in their low `bits` bits, along each axis and sign.
std::vector<point> cells_apart_by(int bits) {
  std::vector<point> points{{0.25, 0.25, 0.25}};
  for (const double offset : {0.25, 0.75}) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (const double multiple : {1, -1, 2, -2}) {
        points.push_back({offset, offset, offset});
        points.back()[axis] += std::ldexp(multiple, bits);
      }
    }
  }
  return points;
}

WARPKEY_SUITE_PER_BACKEND(Voxel);

TEST_P(Voxel, KeepsAFarPointApartOnAFineGrid) {
  const cloud input(ctx(), {{0.002, 0.002, 0.002}, {0.004, 0.004, 0.004}, {500.005, 500.005, 500.005}}, {0.01});
  const column points = to_host(ctx(), voxel_downsample(ctx(), input.points(), input.grid()).points);
  ASSERT_EQ(points.size(), 6);
  for (std::size_t index = 0; index < 6; ++index) {
    EXPECT_FLOAT_EQ(points.values<float>()[index], index < 3 ? 0.003F : 500.005F);
  }
}

TEST_P(Voxel, KeepsCellsApartWhoseHashesAreEqual) {
  tune({.constant_hash = true});
  expect_each_form(ctx(), cloud(ctx(), random_points(300, 5), {1}));
}

TEST_P(Voxel, ReadsEachLayoutWithEachMethod) {
  for (const voxel_method method : every_method) {
    for (const point_layout layout : {point_layout{4, 3}, {4, 4}, {4, 8}, {8, 3}, {8, 5}}) {
      SCOPED_TRACE(testing::Message() << layout.stride << " coordinates of " << layout.width << " bytes");
      expect_each_form(ctx(), cloud(ctx(), random_points(3000, 1), {0.1, method}, layout));
    }
  }
}

TEST_P(Voxel, AtSmallSizes) {
  for (const std::int64_t count : {0, 1, 33, 1024, 1025, 4097}) {
    SCOPED_TRACE(count);
    expect_each_form(ctx(), cloud(ctx(), random_points(count, 10), {1}));
  }
  EXPECT_EQ(voxel_downsample(ctx(), {static_cast<const float*>(nullptr), 0}, {1}).cells(), 0);
}

TEST_P(Voxel, RoundsDownOnEitherSideOfZero) {
  const cloud input(ctx(), {{-0.5, 0, 0}, {0.5, 0, 0}, {-0.0, 0, 0}, {-1, 0, 0}, {1, 0, 0}, {-1e-30, 0, 0}}, {1});
  ASSERT_EQ(input.inverse(), (numbers{0, 1, 1, 0, 2, 0}));
  expect_each_form(ctx(), input);
}

TEST_P(Voxel, DividesInFloat64AtCellBorders) {
  // Multiplying by the reciprocal, or dividing in float32, moves some of these across.
  for (const double size : {0.1, 0.07, 49.0}) {
    std::vector<point> points;
    for (int step = -200; step < 200; ++step) {
      const double border = step * size;
      for (const double x : {border, std::nextafter(border, -infinity), border + (size / 2)}) {
        points.push_back({x, 0, 0});
      }
    }
    expect_each_form(ctx(), cloud(ctx(), points, {size}));
    expect_each_form(ctx(), cloud(ctx(), points, {size}, in_float64));
  }
}

TEST_P(Voxel, MeasuresFromTheOrigin) {
  for (const point origin : {point{0.03, -0.04, 0.05}, {1e9, -1e12, 0}}) {
    expect_each_form(ctx(), cloud(ctx(), random_points(2000, 1), {.size = 0.1, .origin = origin}));
  }
}

TEST_P(Voxel, DropsPointsThatAreNotFinite) {
  for (const voxel_method method : every_method) {
    expect_each_form(ctx(), cloud(ctx(), with_non_finite(random_points(2000, 5)), {1, method}));
  }
  expect_each_form(ctx(), cloud(ctx(), std::vector<point>(100, {0, not_a_number, 0}), {1}));
}

TEST_P(Voxel, TellsApartCellsPastEveryIntegerWidth) {
  for (const int bits : {20, 21, 31, 32, 63, 64, 1000}) {
    SCOPED_TRACE(bits);
    const cloud input(ctx(), cells_apart_by(bits), {1}, in_float64);
    ASSERT_EQ(input.counts().size(), 13);
    expect_each_form(ctx(), input);
  }
}

TEST_P(Voxel, TakesTinyAndHugeSizes) {
  for (const double size : {1e-7, 1e-30, 1e-300, 1e300}) {
    SCOPED_TRACE(size);
    expect_each_form(ctx(), cloud(ctx(), random_points(500, 1000), {size}));
  }
}

TEST_P(Voxel, AveragesManyFarPointsWithoutLosingDigits) {
  std::vector<point> points = random_points(20'000, 1);
  for (point& each : points) {
    each = {each[0] + 100'000.5, each[1] + 0.5, 3e38};
  }
  expect_each_form(ctx(), cloud(ctx(), points, {1}));
}

TEST_P(Voxel, AveragesPointsWhoseSumWouldOverflow) {
  expect_each_form(ctx(), cloud(ctx(), {{1.7e308, 0, 0}, {1.7e308, 0, 0}}, {1}, in_float64));
}

TEST_P(Voxel, AveragesFloatAttributesAndCopiesTheRest) {
  for (const std::int64_t count : {0, 1000}) {
    const numbers ids = with_nulls(sequence(count), 3);
    const test_table attributes = upload(
        {make_column("half", type_id::float16, ids, spread::moderate), make_column("label", type_id::uint32, ids),
         make_column("intensity", type_id::float32, sequence(count), spread::moderate),
         make_column("time", type_id::float64, ids, spread::moderate), make_column("name", type_id::string, ids),
         as_dictionary(make_column("class", type_id::string, random_ids(count, 5)))},
        3);
    for (const voxel_method method : every_method) {
      expect_attributes(ctx(), cloud(ctx(), with_non_finite(random_points(count, 7)), {1, method}), attributes);
    }
  }
}

TEST_P(Voxel, WritesIndicesOf64Bits) {
  const cloud input(ctx(), with_non_finite(random_points(1000, 5)), {1});
  const voxel_outputs outputs(ctx(), input, raw_type_of<std::int64_t>());
  voxel_downsample_async(ctx(), input.points(), input.grid(), outputs.buffers());
  outputs.expect_result_of(ctx(), input);

  ctx().use_64_bit_indices(true);
  const voxels result = expect_voxels(ctx(), input, {.counts = true, .inverse = true});
  EXPECT_TRUE(result.counts && result.counts->type() == type_id::int64);
  EXPECT_TRUE(result.inverse && result.inverse->type() == type_id::int64);
}

TEST_P(Voxel, AsyncNeedsOnlyPointsAndCells) {
  const cloud input(ctx(), random_points(1000, 5), {1});
  const voxel_outputs outputs(ctx(), input, int32);
  voxel_downsample_async(ctx(), input.points(), input.grid(), {outputs.buffers().points, outputs.buffers().cells});
  outputs.expect_result_of(ctx(), input, true);
}

TEST_P(Voxel, LeaksNothingWhenMemoryRunsOut) {
  const cloud input(ctx(), random_points(300, 5), {1});
  const test_table attributes = upload({make_column("intensity", type_id::float32, sequence(300), spread::moderate)});
  fail_allocations_in_turn(ctx().location(), {}, [&](context& failing) {
    const voxels result = voxel_downsample(failing, input.points(), input.grid(), {attributes.view(), true, true});
    expect_integers(ctx(), result.inverse, true, input.inverse(), "inverse");
  });
}

WARPKEY_SUITE_PER_BACKEND(VoxelErrors);

TEST_P(VoxelErrors, BadGridOrPoints) {
  const cloud input(ctx(), random_points(10, 5), {1});
  const voxel_outputs outputs(ctx(), input, int32);
  const auto expect_refused = [&](point_array points, const voxel_grid& grid, const std::string& word) {
    expect_error(is<invalid_argument>, [&] { voxel_downsample(ctx(), points, grid); }, {word});
    expect_error(is<invalid_argument>, [&] { voxel_downsample_async(ctx(), points, grid, outputs.buffers()); }, {word});
  };
  for (const double size : {0.0, -1.0, infinity, not_a_number}) {
    expect_refused(input.points(), {size}, "size");
  }
  expect_refused(input.points(), {.size = 1, .origin = {0, not_a_number, 0}}, "origin");

  const float* first = input.memory().data<float>();
  expect_refused({first, -1}, {1}, "negative");
  expect_refused({first, 5, 8}, {1}, "stride");
  expect_refused({first, 5, -12}, {1}, "stride");
  expect_refused({static_cast<const float*>(nullptr), 5}, {1}, "points");
  if (on_gpu()) {
    const std::array<float, 3> host{};
    expect_refused({host.data(), 1}, {1}, "host");
    expect_refused({first, 5, 13}, {1}, "stride");
  }
}

TEST_P(VoxelErrors, AttributesOfAnotherLength) {
  const cloud input(ctx(), random_points(10, 5), {1});
  const test_table attributes = upload({make_column("label", type_id::int32, sequence(9))});
  expect_error(is<invalid_argument>, [&] { voxel_downsample(ctx(), input.points(), {1}, {attributes.view()}); },
               {"attributes", "9", "10"});
}

TEST_P(VoxelErrors, UnfitBuffers) {
  const cloud input(ctx(), random_points(10, 5), {1});
  const voxel_outputs outputs(ctx(), input, int32);
  const auto expect_refused = [&](bool (*has_type)(const error&), const std::string& word, const auto& spoil) {
    voxel_buffers buffers = outputs.buffers();
    spoil(buffers);
    expect_error(has_type, [&] { voxel_downsample_async(ctx(), input.points(), {1}, buffers); }, {word});
  };
  expect_refused(is<invalid_argument>, "points", [](voxel_buffers& to) { --to.points.size; });
  expect_refused(is<invalid_argument>, "counts", [](voxel_buffers& to) { --to.counts.size; });
  expect_refused(is<invalid_argument>, "cells", [](voxel_buffers& to) { to.cells = nullptr; });
  expect_refused(is<invalid_argument>, "overlap", [](voxel_buffers& to) { to.counts = to.inverse; });
  expect_refused(is<invalid_argument>, "overlap", [&](voxel_buffers& to) { to.points = input.memory().span(); });
  expect_refused(is<type_error>, "points", [](voxel_buffers& to) { to.points.kind = number_kind::signed_integer; });
  expect_refused(is<type_error>, "inverse", [](voxel_buffers& to) { to.inverse.kind = number_kind::unsigned_integer; });
  expect_refused(is<type_error>, "first_points", [](voxel_buffers& to) { to.first_points.width = 2; });
}

WARPKEY_SUITE_PER_BACKEND(LargeVoxel);

TEST_P(LargeVoxel, OnEitherSideOfTheRouteChange) {
  for (const std::int64_t count : {points_at_route_change, points_at_route_change + 1}) {
    SCOPED_TRACE(count);
    const cloud input(ctx(), with_non_finite(random_points(count, 4)), {.size = 0.1, .origin = {0.03, 0, -7}}, {4, 4});
    expect_each_form(ctx(), input);
    expect_voxels(ctx(), input, {.counts = true});
  }
}

TEST_P(LargeVoxel, WithFarCellsThatASampleMisses) {
  for (const int bits : {21, 64}) {
    SCOPED_TRACE(bits);
    std::vector<point> points = random_points(points_at_route_change, 20);
    const std::vector<point> far = cells_apart_by(bits);
    points.insert(points.begin() + 12'345, far.begin(), far.end());
    expect_voxels(ctx(), cloud(ctx(), points, {1}, in_float64), {.counts = true});
  }
}

TEST_P(LargeVoxel, WithOneCellOrNone) {
  for (const double x : {0.5, not_a_number}) {
    expect_voxels(ctx(), cloud(ctx(), std::vector<point>(points_at_route_change + 1, {x, 0.5, 0.5}), {1}),
                  {.counts = true});
  }
}

TEST_P(LargeVoxel, WithAttributesAndEachMethod) {
  constexpr std::int64_t count = points_at_route_change + 1;
  const test_table attributes =
      upload({make_column("intensity", type_id::float32, with_nulls(sequence(count)), spread::moderate),
              make_column("label", type_id::int16, sequence(count), spread::dense)});
  for (const voxel_method method : every_method) {
    expect_attributes(ctx(), cloud(ctx(), with_non_finite(random_points(count, 20)), {1, method}), attributes);
  }
}

}  // namespace
}  // namespace warpkey::test
