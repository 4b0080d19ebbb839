// Columns on a GPU across Arrow's C device interface. pyarrow handles those on the host, and describes the types.
#include "warpkey/arrow.hpp"

#include <nanobind/stl/optional.h>

#include <optional>

#include "bindings.hpp"

namespace warpkey::python {
namespace {

constexpr const char* array_name = "arrow_device_array";

held_column hold_view(const column_view& view, const std::shared_ptr<const void>& owner) {
  held_column held{.view = view, .owner = owner};
  if (view.dictionary) held.dictionary = std::make_shared<held_column>(hold_view(*view.dictionary, owner));
  for (const child_view& child : view.children)
    held.children.push_back(std::make_shared<held_column>(hold_view(*child.values, owner)));
  return held;
}

/// Empty, leaving the array as it is, if it is in host memory.
std::optional<held_column> import_array(const nb::capsule& schema_capsule, const nb::capsule& array_capsule,
                                        bool is_table) {
  const auto& schema = *static_cast<const ArrowSchema*>(schema_capsule.data("arrow_schema"));
  auto* const array = static_cast<ArrowDeviceArray*>(array_capsule.data(array_name));
  const device where = location_of(*array);
  if (where == device::cpu()) return {};
  return run_on(where, [&](context& ctx) {
    if (!is_table) {
      const shared_column values = column_from_arrow(ctx, schema, array);
      return hold_view(values.view, values.owner);
    }
    const shared_table input = table_from_arrow(ctx, schema, array);
    column_view rows(type_id::structure, input.view.rows(), nullptr);
    for (const auto& [name, values] : input.view.columns()) rows.children.emplace_back(name, values);
    return hold_view(rows, input.owner);
  });
}

template <class Shared>
nb::capsule export_array(const placement& where, const Shared& values) {
  nb::capsule capsule(new ArrowDeviceArray{}, array_name, [](void* pointer) noexcept {
    const std::unique_ptr<ArrowDeviceArray> own(static_cast<ArrowDeviceArray*>(pointer));
    if (own->array.release != nullptr) own->array.release(&own->array);
  });
  auto* const array = static_cast<ArrowDeviceArray*>(capsule.data());
  run_on(where, [&](context& ctx) {
    ArrowSchema schema{};
    to_arrow(ctx, values, &schema, array);
    schema.release(&schema);
    return true;
  });
  return capsule;
}

}  // namespace

std::shared_ptr<const void> keep_alive(nb::handle owner) {
  return {owner.inc_ref().ptr(), [](PyObject* kept) {
            if (!nb::is_alive() || is_shut_out()) return;
            const with_gil lock;
            unless_exiting([&] { Py_DECREF(kept); });
          }};
}

void bind_arrow(nb::module_& module) {
  module.def("import_device_array", &import_array);
  module.def("export_device_column", [](nb::pointer_and_handle<held_column> values) {
    return export_array(values.p->place(), shared_column(values.p->view, keep_alive(values.h)));
  });
  module.def("export_device_table", [](const nb::dict& columns) {
    const located_table input = table_of(columns);
    return export_array(input.place, shared_table(input.view, keep_alive(columns)));
  });
}

}  // namespace warpkey::python
