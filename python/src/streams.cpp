#include "streams.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <utility>

#include "core/backend.hpp"
#include "warpkey/copy.hpp"
#include "warpkey/error.hpp"

namespace warpkey::python {
namespace {

nb::dict shared_columns(const std::shared_ptr<const table>& whole) {
  nb::dict columns;
  for (const auto& [name, values] : whole->columns()) columns[nb::str(name.data(), name.size())] = hold(values, whole);
  return columns;
}

}  // namespace

source::source(nb::handle given)
    : columns(nb::cast<nb::dict>(nb::isinstance<nb::dict>(given) ? nb::borrow(given) : given[0])),
      first(table_of(columns)) {
  if (!nb::isinstance<nb::dict>(given)) rest_ = given[1];
}

table_stream source::stream() const {
  const shared_table head(first.view, keep_alive(columns));
  if (!is_stream()) return stream_of(head);
  return {head, [left = std::optional(head), rest = keep_alive(rest_), iterator = rest_.ptr()]() mutable {
            if (left) return std::exchange(left, std::nullopt);
            const with_gil lock;
            const nb::object next = nb::steal(unless_exiting([&] { return PyIter_Next(iterator); }));
            if (PyErr_Occurred() != nullptr) throw nb::python_error();
            return next.is_valid()
                       ? std::optional(shared_table(table_of(nb::cast<nb::dict>(next)).view, keep_alive(next)))
                       : std::nullopt;
          }};
}

placement place_for(const run_options* options, std::initializer_list<const source*> inputs) {
  const placement& first = (*inputs.begin())->first.place;
  if (options != nullptr && options->device_index) {
    const device wanted = device_at(*options->device_index);
    return first.location == wanted ? first : placement(wanted);
  }
  for (const source* other : inputs) require_one_device(first.location, other->first.place.location);
  return first;
}

void apply(const run_options* options, context& ctx) {
  if (options == nullptr) return;
  ctx.set_memory_limit(options->memory_limit);
  ctx.set_spill_folder(options->spill_folder);
}

nb::dict dict_of(table result) {
  nb::dict columns;
  for (named_column& entry : std::move(result).release())
    columns[nb::str(entry.name.data(), entry.name.size())] = hold(std::move(entry.values));
  return columns;
}

void bind_streams(nb::module_& module) {
  nb::class_<run_options>(module, "RunOptions")
      .def(nb::init<std::optional<int>, std::optional<std::size_t>, std::string, bool>(), nb::arg().none(),
           nb::arg().none(), nb::arg(), nb::arg());
  nb::class_<table_stream>(module, "Stream")
      .def("schema",
           [](const table_stream& rows) {
             return dict_of(run_on(device::cpu(), [&](context& host) { return to_host(host, rows.schema()); }));
           })
      .def("next", [](table_stream& rows) -> std::optional<nb::dict> {
        try {
          const std::optional<shared_table> part = run_on(device::cpu(), [&](context&) { return rows.next(); });
          if (!part) return std::nullopt;
          return shared_columns(std::static_pointer_cast<const table>(part->owner));
        } catch (const nb::python_error& kept) {
          // The stream throws this one again on each call, and it can be raised only once.
          PyErr_SetObject(kept.type().ptr(), kept.value().ptr());
          throw nb::python_error();
        }
      });
  module.def("free_host_bytes", &detail::cpu::free_host_bytes);
}

}  // namespace warpkey::python
