// Columns of plain numbers as DLPack arrays, in both directions, and points from DLPack matrices.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "bindings.hpp"
#include "core/backend.hpp"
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

held_column borrow_array(nb::handle source, nb::handle library) {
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
  held.library = exchange_api_in(library);
  held.owner = std::make_shared<vector_source>(std::move(array));
  held.place().settle();
  return held;
}

held_points borrow_points(nb::handle source, nb::handle library) {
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
  const placement place(location_of(array), exchange_api_in(library));
  place.settle();
  const auto points_of = [&]<class T>(const T* first) { return point_array(first, count, stride * sizeof(T)); };
  return {.points = is_double ? points_of(static_cast<const double*>(array.data()))
                              : points_of(static_cast<const float*>(array.data())),
          .place = place,
          .owner = std::make_shared<matrix_source>(array)};
}

/// A copy takes along whatever lies between the points.
held_points points_on(const held_points& source, int device_index) {
  if (device_at(device_index) == source.place.location) return source;
  point_array points = source.points;
  const std::int64_t bytes =
      points.count == 0 ? 0 : ((points.count - 1) * points.stride) + (std::int64_t{3} * points.width);
  held_column span{.view = {type_id::uint8, bytes, points.first}};
  span.view.location = source.place.location;
  const held_column copy = copy_to(span, device_index);
  points.first = copy.view.data;
  return {points, copy.place(), copy.owner};
}

template <class... Access>
nb::object array_over(const held_column& held, nb::dlpack::dtype dtype, const std::vector<std::size_t>& shape,
                      nb::handle owner) {
  const device where = held.location();
  const auto* first = static_cast<const std::byte*>(held.view.data) + (held.view.offset * byte_width(held.view.type));
  // Only our own results are exported as writable.
  auto* values = const_cast<std::byte*>(first);
  return nb::cast(nb::ndarray<nb::array_api, Access...>(
      values, shape.size(), shape.data(), owner, nullptr, dtype,
      where == device::cpu() ? nb::device::cpu::value : nb::device::cuda::value, where.index));
}

/// Our pool frees on the default stream, which does not wait for a consumer that is still reading on another.
nb::capsule waiting_owner(const held_column& held) {
  return {new held_column(held), [](void* pointer) noexcept {
            const std::unique_ptr<held_column> own(static_cast<held_column*>(pointer));
            try {
              const without_gil release;
              detail::cuda::wait_for_device(own->location().index);
            } catch (...) {  // NOLINT(bugprone-empty-catch): the runtime has shut down or failed
            }
          }};
}

/// The values whatever the validity says, or None where DLPack lacks the type.
nb::object as_array(nb::pointer_and_handle<held_column> self,
                    const std::optional<std::vector<std::size_t>>& wanted_shape, bool is_on_other_stream) {
  const held_column& held = *self.p;
  const auto* type = std::ranges::find(number_types, held.view.type.id, &number_type::id);
  if (type == number_types.end() || held.dictionary) return nb::none();
  const auto shape = wanted_shape.value_or(std::vector{static_cast<std::size_t>(held.view.size)});
  const bool must_wait = is_on_other_stream && held.location() != device::cpu() && !is_library_memory(held.view.data);
  const nb::object owner = must_wait ? waiting_owner(held) : nb::borrow(self.h);
  if (!held.borrowed) return array_over<>(held, type->dtype, shape, owner);
  // The producer ordered its writes with our stream only, and the consumer may use any.
  run_on(held.place(), [](context&) { return true; });
  return array_over<nb::ro>(held, type->dtype, shape, owner);
}

}  // namespace

void bind_dlpack(nb::module_& module, nb::class_<held_column>& column_class) {
  nb::class_<held_points>(module, "Points")
      .def_static("borrow_array", &borrow_points, "source"_a, "library"_a = nb::none())
      .def("on", &points_on)
      .def_prop_ro("device", [](const held_points& held) { return index_of(held.place.location); });
  column_class.def_static("borrow_array", &borrow_array, "source"_a, "library"_a = nb::none())
      .def_prop_ro("is_library_memory", [](const held_column& held) { return is_library_memory(held.view.data); })
      .def("as_array", &as_array, "shape"_a = nb::none(), "is_on_other_stream"_a = false);
}

}  // namespace warpkey::python
