// Columns as Python sees them: a type and buffer addresses.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <utility>

#include "bindings.hpp"
#include "core/type_info.hpp"
#include "warpkey/copy.hpp"
#include "warpkey/take.hpp"

namespace warpkey::python {
namespace {

using namespace nb::literals;

/// An address and a size in bytes.
using region = std::pair<std::uintptr_t, std::size_t>;

using named_children = std::vector<std::pair<std::string, held_column>>;

template <class T>
const T* pointer_to(std::uintptr_t address) {
  return std::bit_cast<const T*>(address);
}

region region_at(const void* memory, std::size_t bytes) { return {std::bit_cast<std::uintptr_t>(memory), bytes}; }

held_column borrow_host_buffers(const data_type& type, std::int64_t size, std::int64_t offset, region validity,
                                region offsets, region data, region view_buffers, const held_column* dictionary,
                                const named_children& children, nb::object owner) {
  held_column held{.view = {type, size, pointer_to<void>(data.first), pointer_to<std::uint8_t>(validity.first)},
                   .bytes = {.validity = validity.second, .offsets = offsets.second, .data = data.second},
                   .owner = std::make_shared<nb::object>(std::move(owner))};
  held.view.offset = offset;
  held.view.offsets = pointer_to<void>(offsets.first);
  held.view.data_bytes = data.second;
  // The addresses, and then the sizes.
  const std::size_t count = view_buffers.second / (2 * sizeof(std::int64_t));
  held.view.view_buffers = pointer_to<const void*>(view_buffers.first);
  held.view.view_buffer_count = count;
  held.view.view_buffer_sizes = pointer_to<std::int64_t>(view_buffers.first) + count;
  held.view.location = device::cpu();
  if (dictionary != nullptr) {
    held.dictionary = std::make_shared<held_column>(*dictionary);
    held.view.dictionary = std::make_shared<column_view>(dictionary->view);
  }
  for (const auto& [name, child] : children) {
    held.children.push_back(std::make_shared<held_column>(child));
    held.view.children.emplace_back(name, child.view);
  }
  return held;
}

std::int64_t null_count(const held_column& held) {
  if (held.view.validity == nullptr) return 0;
  return run_on(held.place(), [&](context& ctx) { return count_nulls(ctx, held.view); });
}

void bind_types(nb::module_& module) {
  nb::enum_<type_id> ids(module, "TypeId");
  for (int number = 0; number <= static_cast<int>(type_id::structure); ++number) {
    const auto id = static_cast<type_id>(number);
    ids.value(std::string(detail::info_of(id).name).c_str(), id);
  }

  nb::enum_<time_unit>(module, "TimeUnit")
      .value("s", time_unit::second)
      .value("ms", time_unit::millisecond)
      .value("us", time_unit::microsecond)
      .value("ns", time_unit::nanosecond);

  nb::class_<data_type>(module, "DataType")
      .def(nb::init<type_id>(), "id"_a)
      .def_ro("id", &data_type::id)
      .def_rw("unit", &data_type::unit)
      .def_rw("precision", &data_type::precision)
      .def_rw("scale", &data_type::scale)
      .def_rw("width", &data_type::width)
      .def_prop_ro("byte_width", &byte_width)
      .def_prop_ro("offset_width", &offset_width);
}

}  // namespace

held_column hold(const column& part, const std::shared_ptr<const void>& whole) {
  const column_buffers& buffers = part.buffers();
  std::vector<std::shared_ptr<const held_column>> children;
  children.reserve(buffers.children.size());
  for (const child_column& child : buffers.children)
    children.push_back(std::make_shared<held_column>(hold(*child.values, whole)));
  return {
      .view = part.view(),
      .bytes = {.validity = buffers.validity.size(), .offsets = buffers.offsets.size(), .data = buffers.data.size()},
      .dictionary = buffers.dictionary ? std::make_shared<held_column>(hold(*buffers.dictionary, whole)) : nullptr,
      .children = std::move(children),
      .owner = whole,
      .borrowed = false};
}

held_column hold(column result) {
  const auto whole = std::make_shared<const column>(std::move(result));
  return hold(*whole, whole);
}

held_column copy_to(const held_column& source, int device_index) {
  const auto to_target = [target = device_at(device_index)](const column_view& on_host) {
    return hold(run_on(target, [&](context& ctx) { return from_host(ctx, on_host); }));
  };
  if (source.location() == device::cpu()) return to_target(source.view);
  column on_host = run_on(source.place(), [&](context& ctx) { return to_host(ctx, source.view); });
  return device_index < 0 ? hold(std::move(on_host)) : to_target(on_host);
}

nb::class_<held_column> bind_columns(nb::module_& module) {
  bind_types(module);
  return nb::class_<held_column>(module, "Column")
      .def_static("borrow_host_buffers", &borrow_host_buffers, "type"_a, "size"_a, "offset"_a, "validity"_a,
                  "offsets"_a, "data"_a, "view_buffers"_a, "dictionary"_a.none(), "children"_a, "owner"_a)
      .def_prop_ro("type", [](const held_column& held) { return held.view.type; })
      .def_prop_ro("size", [](const held_column& held) { return held.view.size; })
      .def_prop_ro("offset", [](const held_column& held) { return held.view.offset; })
      .def_prop_ro("device", [](const held_column& held) { return index_of(held.location()); })
      .def_prop_ro("validity",
                   [](const held_column& held) { return region_at(held.view.validity, held.bytes.validity); })
      .def_prop_ro("offsets", [](const held_column& held) { return region_at(held.view.offsets, held.bytes.offsets); })
      .def_prop_ro("data", [](const held_column& held) { return region_at(held.view.data, held.bytes.data); })
      .def_prop_ro(
          "dictionary", [](const held_column& held) { return held.dictionary.get(); }, nb::rv_policy::copy)
      .def_prop_ro("children",
                   [](const held_column& held) {
                     named_children children;
                     for (const auto& child : held.children)
                       children.emplace_back(held.view.children[children.size()].name, *child);
                     return children;
                   })
      .def("null_count", &null_count)
      .def("copy_to", &copy_to, "device"_a);
}

}  // namespace warpkey::python
