// Columns of plain numbers as DLPack arrays, in both directions, and points from DLPack matrices.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "bindings.hpp"
#include "warpkey/error.hpp"

namespace warpkey::python {
namespace {

using namespace nb::literals;

struct number_type {
  type_id id;
  nb::dlpack::dtype dtype;
};

template <element T>
constexpr number_type entry() {
  return {.id = type_of<T>(), .dtype = nb::dtype<T>()};
}

constexpr std::array number_types{
    entry<bool>(),
    entry<std::int8_t>(),
    entry<std::int16_t>(),
    entry<std::int32_t>(),
    entry<std::int64_t>(),
    entry<std::uint8_t>(),
    entry<std::uint16_t>(),
    entry<std::uint32_t>(),
    entry<std::uint64_t>(),
    entry<float>(),
    entry<double>(),
    number_type{.id = type_id::float16, .dtype = {.code = nb::dtype<float>().code, .bits = 16, .lanes = 1}}};

using vector_source = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig>;

template <class Source>
device location_of(const Source& array) {
  switch (array.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value: return device::cpu();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return device::cuda(array.device_id());
    default: throw invalid_argument("the array is neither in host memory nor on a CUDA device");
  }
}

held_column borrow_array(nb::handle source) {
  vector_source array;
  if (!nb::try_cast(source, array, /*convert=*/false)) {
    throw invalid_argument("the array is not one-dimensional and contiguous");
  }
  const auto* type = std::ranges::find(number_types, array.dtype(), &number_type::dtype);
  if (type == number_types.end()) {
    throw type_error("the array's elements are not booleans, integers, float16, float32 or float64");
  }
  held_column held{.view = {type->id, static_cast<std::int64_t>(array.size()), array.data()},
                   .bytes = {.data = array.nbytes()}};
  held.view.location = location_of(array);
  held.owner = std::make_shared<vector_source>(std::move(array));
  return held;
}

held_points borrow_points(nb::handle source) {
  using matrix_source = nb::ndarray<nb::ro, nb::shape<-1, 3>>;
  matrix_source array;
  const bool is_matrix = nb::try_cast(source, array, /*convert=*/false);
  const bool is_double = is_matrix && array.dtype() == nb::dtype<double>();
  if (!is_double && !(is_matrix && array.dtype() == nb::dtype<float>())) {
    throw type_error("the elements are not float32 or float64");
  }
  const auto count = static_cast<std::int64_t>(array.shape(0));
  // Libraries report any stride for a dimension that is never stepped along.
  const std::int64_t stride = count > 1 ? array.stride(0) : 3;
  if (count > 0 && (array.stride(1) != 1 || stride < 3)) throw invalid_argument("x, y and z are not side by side");
  const auto points_of = [&]<class T>(const T* first) { return point_array(first, count, stride * sizeof(T)); };
  return {.points = is_double ? points_of(static_cast<const double*>(array.data()))
                              : points_of(static_cast<const float*>(array.data())),
          .location = location_of(array),
          .owner = std::make_shared<matrix_source>(array)};
}

template <class... Access>
nb::object array_over(const held_column& held, nb::dlpack::dtype dtype, std::optional<std::size_t> row_length,
                      nb::handle owner) {
  const device where = held.location();
  const auto* first = static_cast<const std::byte*>(held.view.data) + (held.view.offset * byte_width(held.view.type));
  // Only our own results are exported as writable.
  auto* values = const_cast<std::byte*>(first);
  const std::array<std::size_t, 2> shape{held.view.size / row_length.value_or(1), row_length.value_or(1)};
  return nb::cast(nb::ndarray<nb::array_api, Access...>(
      values, row_length ? 2 : 1, shape.data(), owner, nullptr, dtype,
      where == device::cpu() ? nb::device::cpu::value : nb::device::cuda::value, where.index));
}

/// The values whatever the validity says, or None where DLPack lacks the type. `row_length` makes them a matrix.
nb::object as_array(nb::pointer_and_handle<held_column> self, std::optional<std::size_t> row_length) {
  const held_column& held = *self.p;
  const auto* type = std::ranges::find(number_types, held.view.type.id, &number_type::id);
  if (type == number_types.end() || held.dictionary) return nb::none();
  if (!held.borrowed) return array_over<>(held, type->dtype, row_length, self.h);
  // The producer ordered its writes with our stream only, and the consumer may use any.
  run_on(held.location(), [](context&) { return true; });
  return array_over<nb::ro>(held, type->dtype, row_length, self.h);
}

}  // namespace

void bind_dlpack(nb::module_& module, nb::class_<held_column>& column_class) {
  nb::class_<held_points>(module, "Points")
      .def_static("borrow_array", &borrow_points, "source"_a)
      .def_prop_ro("device", [](const held_points& held) { return index_of(held.location); });
  column_class.def_static("borrow_array", &borrow_array, "source"_a)
      .def("as_array", &as_array, "row_length"_a = nb::none());
}

}  // namespace warpkey::python
