// Columns of plain numbers as DLPack arrays, in both directions.
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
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
constexpr number_type number() {
  return {.id = type_of<T>(), .dtype = nb::dtype<T>()};
}

constexpr std::array number_types{
    number<bool>(),
    number<std::int8_t>(),
    number<std::int16_t>(),
    number<std::int32_t>(),
    number<std::int64_t>(),
    number<std::uint8_t>(),
    number<std::uint16_t>(),
    number<std::uint32_t>(),
    number<std::uint64_t>(),
    number<float>(),
    number<double>(),
    number_type{.id = type_id::float16, .dtype = {.code = nb::dtype<float>().code, .bits = 16, .lanes = 1}}};

using input_array = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig>;

device location_of(const input_array& array) {
  switch (array.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value: return device::cpu();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return device::cuda(array.device_id());
    default: throw invalid_argument("the array is neither in host memory nor on a CUDA device");
  }
}

held_column borrow_array(nb::handle source) {
  input_array array;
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
  held.owner = std::make_shared<input_array>(std::move(array));
  return held;
}

template <class... Access>
nb::object array_over(const held_column& held, nb::dlpack::dtype dtype, nb::handle owner) {
  const device where = held.location();
  const auto* first = static_cast<const std::byte*>(held.view.data) + (held.view.offset * byte_width(held.view.type));
  // Only our own results are exported as writable.
  auto* values = const_cast<std::byte*>(first);
  return nb::cast(nb::ndarray<nb::array_api, Access...>(
      values, {static_cast<std::size_t>(held.view.size)}, owner, {}, dtype,
      where == device::cpu() ? nb::device::cpu::value : nb::device::cuda::value, where.index));
}

/// The values whatever the validity says, or None where DLPack lacks the type.
nb::object as_array(nb::pointer_and_handle<held_column> self) {
  const held_column& held = *self.p;
  const auto* type = std::ranges::find(number_types, held.view.type.id, &number_type::id);
  if (type == number_types.end() || held.dictionary) return nb::none();
  if (!held.borrowed) return array_over<>(held, type->dtype, self.h);
  // The producer ordered its writes with our stream only, and the consumer may use any.
  run_on(held.location(), [](context&) { return true; });
  return array_over<nb::ro>(held, type->dtype, self.h);
}

}  // namespace

void bind_dlpack(nb::class_<held_column>& column_class) {
  column_class.def_static("borrow_array", &borrow_array, "source"_a).def("as_array", &as_array);
}

}  // namespace warpkey::python
