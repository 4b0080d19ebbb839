// Containers and sketches. Python has already given their arrays the right types and device.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include "arrays.hpp"
#include "warpkey/detail/table/multi_table.hpp"
#include "warpkey/detail/table/sketch.hpp"

namespace warpkey::python {
namespace {

using namespace nb::literals;
using detail::tables::array_pair;
using detail::tables::element_type;
using detail::tables::insert_call;
using detail::tables::multi_table;
using detail::tables::on_match;
using detail::tables::sketch;
using detail::tables::unique_table;

element_type element_of(const std::optional<type_id>& id) {
  return id ? element_type{static_cast<std::uint32_t>(byte_width(*id)), kind_of(*id)} : element_type{};
}

std::optional<input_array> array_of(const held_column* held) {
  return held != nullptr ? std::optional(python::array_of(*held)) : std::nullopt;
}

using python::array_of;

/// Python's threads take turns on it, without the GIL.
template <class Core>
class shared {
 public:
  shared(Core core, type_id key, std::optional<type_id> value = {}) : key(key), value(value), core_(std::move(core)) {}

  /// Returns what `work(core)` does, or true.
  template <class Work>
  auto use(const Work& work) {
    const without_gil release;
    const std::scoped_lock lock(mutex_);
    return run_to_end(core_.ctx(), [&] {
      if constexpr (std::is_void_v<decltype(work(core_))>) {
        work(core_);
        return true;
      } else {
        return work(core_);
      }
    });
  }

  /// Calls `fill(core, outputs...)` on new arrays of these types, as long as `keys`.
  template <class Fill, class... Type>
  auto produce(const held_column& keys, const Fill& fill, Type... types) {
    return use([&](Core& core) {
      const auto run = [&](auto... outputs) {
        fill(core, outputs...);
        return std::tuple{outputs.finish()...};
      };
      return run(result_array(core.ctx(), types, keys.view.size)...);
    });
  }

  /// The first array, and the second where there are values.
  template <class Retrieve>
  std::vector<held_column> take(type_id first, bool has_values, const Retrieve& retrieve) {
    return use([&](Core& core) {
      array_pair arrays = retrieve(core);
      const auto held = [&](type_id type, buffer& memory) {
        return hold({type, arrays.size, core.ctx().location(), {.data = std::move(memory)}});
      };
      std::vector columns{held(first, arrays.first)};
      if (has_values && value) columns.push_back(held(*value, arrays.second));
      return columns;
    });
  }

  const type_id key;
  const std::optional<type_id> value;

 private:
  Core core_;
  std::mutex mutex_;
};

constexpr type_id flag_type = type_id::boolean_byte;

template <class Core>
nb::class_<shared<Core>> bind_container(nb::module_& module, const char* name) {
  using self = shared<Core>;
  return nb::class_<self>(module, name)
      .def(
          "__init__",
          [](self* made, type_id key, std::optional<type_id> value, int device, std::int64_t capacity, bool is_fixed,
             double max_load) {
            new (made) self(Core(placement(device_at(device)).new_context(), element_of(key), element_of(value),
                                 {capacity, is_fixed, max_load}),
                            key, value);
          },
          "key"_a, "value"_a.none(), "device"_a, "capacity"_a, "is_fixed"_a, "max_load"_a)
      .def("size", [](self& table) { return table.use([](Core& core) { return core.size(); }); })
      .def("capacity", [](self& table) { return table.use([](Core& core) { return core.capacity(); }); })
      .def("clear", [](self& table) { table.use([](Core& core) { core.clear(); }); })
      .def("reserve",
           [](self& table, std::int64_t capacity) { table.use([&](Core& core) { core.reserve(capacity); }); })
      .def("rehash", [](self& table, std::int64_t capacity) { table.use([&](Core& core) { core.rehash(capacity); }); })
      .def(
          "insert",
          [](self& table, const held_column& keys, const held_column* values, const held_column* mask) {
            table.use([&](Core& core) {
              core.insert(
                  {.keys = array_of(keys), .values = array_of(values).value_or(input_array()), .mask = array_of(mask)});
            });
          },
          "keys"_a, "values"_a.none(), "mask"_a.none())
      .def("erase",
           [](self& table, const held_column& keys) { table.use([&](Core& core) { core.erase(array_of(keys)); }); })
      .def("count",
           [](self& table, const held_column& keys) {
             return table.use([&](Core& core) { return core.count(array_of(keys)); });
           })
      .def("contains",
           [](self& table, const held_column& keys) {
             const auto fill = [&](Core& core, output_array found) {
               core.find({.keys = array_of(keys), .found = found});
             };
             return table.produce(keys, fill, flag_type);
           })
      .def("find",
           [](self& table, const held_column& keys, const held_column& fallback) {
             const auto fill = [&](Core& core, output_array values, output_array found) {
               core.find({array_of(keys), values, array_of(fallback).data, found});
             };
             return table.produce(keys, fill, fallback.view.type.id, flag_type);
           })
      .def("retrieve",
           [](self& table, const held_column& keys) {
             return table.take(type_id::int64, true, [&](Core& core) { return core.retrieve(array_of(keys)); });
           })
      .def("retrieve_all",
           [](self& table) { return table.take(table.key, true, [](Core& core) { return core.retrieve_all(); }); });
}

void bind_unique_table(nb::module_& module) {
  using self = shared<unique_table>;
  bind_container<unique_table>(module, "UniqueTable")
      .def(
          "update",
          [](self& table, const held_column& keys, const held_column& values, std::optional<operation> op) {
            const insert_call call{array_of(keys), array_of(values), op ? on_match::apply : on_match::assign,
                                   op.value_or(operation::plus)};
            table.use([&](unique_table& core) { core.insert(call); });
          },
          "keys"_a, "values"_a, "op"_a.none())
      .def("insert_and_flag",
           [](self& table, const held_column& keys) {
             const auto fill = [&](unique_table& core, output_array inserted) {
               core.insert({.keys = array_of(keys), .inserted = inserted});
             };
             return table.produce(keys, fill, flag_type);
           })
      .def("insert_and_find",
           [](self& table, const held_column& keys, const held_column& values) {
             const auto fill = [&](unique_table& core, output_array found, output_array inserted) {
               core.insert(
                   {.keys = array_of(keys), .values = array_of(values), .found_values = found, .inserted = inserted});
             };
             return table.produce(keys, fill, values.view.type.id, flag_type);
           })
      .def("get_or_add",
           [](self& table, const held_column& keys) {
             const auto fill = [&](unique_table& core, output_array numbers, output_array is_new) {
               core.number_keys(array_of(keys), numbers, is_new);
             };
             return table.produce(keys, fill, type_id::int64, flag_type);
           })
      .def("keys_by_number", [](self& table) {
        return table.take(table.key, false, [](unique_table& core) { return core.keys_by_number(); });
      });
}

void bind_multi_table(nb::module_& module) {
  bind_container<multi_table>(module, "MultiTable")
      .def("count_each", [](shared<multi_table>& table, const held_column& keys) {
        const auto fill = [&](multi_table& core, output_array counts) { core.count_each(array_of(keys), counts); };
        return table.produce(keys, fill, type_id::int64);
      });
}

void bind_sketch(nb::module_& module) {
  using self = shared<sketch>;
  const auto on = [](int device) { return placement(device_at(device)).new_context(); };
  const auto bytes_of = [](const nb::bytes& saved) {
    return std::span(static_cast<const std::byte*>(saved.data()), saved.size());
  };
  nb::class_<self>(module, "Sketch")
      .def_static("bloom",
                  [on](type_id key, int device, std::int64_t keys, double rate) {
                    return new self(sketch::bloom(on(device), element_of(key), keys, rate), key);
                  })
      .def_static("hyperloglog",
                  [on](type_id key, int device, int precision) {
                    return new self(sketch::hyperloglog(on(device), element_of(key), precision), key);
                  })
      .def_static("load",
                  [on, bytes_of](type_id key, int device, bool is_bloom, const nb::bytes& saved) {
                    const auto method = is_bloom ? sketch::method::bloom : sketch::method::hyperloglog;
                    return new self(sketch::load(on(device), element_of(key), method, bytes_of(saved)), key);
                  })
      .def("save",
           [](self& summary) {
             const std::vector<std::byte> saved = summary.use([](sketch& core) { return core.save(); });
             return nb::bytes(saved.data(), saved.size());
           })
      .def("byte_count", [](self& summary) { return summary.use([](sketch& core) { return core.bytes(); }); })
      .def("clear", [](self& summary) { summary.use([](sketch& core) { core.clear(); }); })
      .def("add",
           [](self& summary, const held_column& keys) { summary.use([&](sketch& core) { core.add(array_of(keys)); }); })
      .def("merge",
           [](self& summary, self& other) {
             // Through a copy, so that no thread holds two locks.
             const sketch copy = other.use([](sketch& core) { return core.copy_to(core.ctx()); });
             summary.use([&](sketch& core) { core.merge(copy); });
           })
      .def("estimate", [](self& summary) { return summary.use([](sketch& core) { return core.estimate(); }); })
      .def("contains", [](self& summary, const held_column& keys) {
        const auto fill = [&](sketch& core, output_array found) { core.contains(array_of(keys), found); };
        return summary.produce(keys, fill, flag_type);
      });
}

}  // namespace

void bind_containers(nb::module_& module) {
  bind_unique_table(module);
  bind_multi_table(module);
  bind_sketch(module);
}

}  // namespace warpkey::python
