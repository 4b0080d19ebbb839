// The algorithms over arrays. Each allocates its results, so inputs are only read.
#include <nanobind/stl/tuple.h>

#include <tuple>
#include <type_traits>

#include "arrays.hpp"
#include "warpkey/by_key.hpp"
#include "warpkey/sort.hpp"

namespace warpkey::python {
namespace {

using namespace nb::literals;

struct array_shape {
  data_type type;
  std::int64_t size;
};

array_shape like(const held_column& values) { return {.type = values.view.type, .size = values.view.size}; }

array_shape indices(std::int64_t size) { return {.type = type_id::int64, .size = size}; }

/// Calls `fill(context, input, outputs...)` on new arrays, and returns them as a tuple. A `fill` that returns a count
/// has filled only that many.
template <class Fill, class... Shape>
auto produce(const held_column& input, const Fill& fill, const Shape&... shapes) {
  return run_on(input.location(), [&](context& ctx) {
    const auto run = [&](auto... outputs) {
      if constexpr (std::is_void_v<decltype(fill(ctx, array_of(input), outputs...))>) {
        fill(ctx, array_of(input), outputs...);
        return std::tuple{outputs.finish()...};
      } else {
        const std::int64_t count = fill(ctx, array_of(input), outputs...);
        return std::tuple{outputs.finish(count)...};
      }
    };
    return run(result_array(ctx, shapes.type, shapes.size)...);
  });
}

void bind_sorts(nb::module_& module) {
  module.def(
      "sort",
      [](const held_column& keys, bool descending) {
        const auto fill = [&](context& ctx, input_array in, output_array out) {
          sort(ctx, in, out, direction_of(descending));
        };
        return produce(keys, fill, like(keys));
      },
      "keys"_a, "descending"_a);
  module.def(
      "argsort",
      [](const held_column& keys, bool descending) {
        const auto fill = [&](context& ctx, input_array in, output_array out) {
          argsort(ctx, in, out, direction_of(descending));
        };
        return produce(keys, fill, indices(keys.view.size));
      },
      "keys"_a, "descending"_a);
  module.def(
      "sort_pairs",
      [](const held_column& keys, const held_column& values, bool descending) {
        const auto fill = [&](context& ctx, input_array in, output_array sorted_keys, output_array sorted_values) {
          sort_pairs(ctx, in, array_of(values), sorted_keys, sorted_values, direction_of(descending));
        };
        return produce(keys, fill, like(keys), like(values));
      },
      "keys"_a, "values"_a, "descending"_a);
  module.def(
      "top_k",
      [](const held_column& keys, std::int64_t k, bool descending) {
        const auto fill = [&](context& ctx, input_array in, output_array top, output_array positions) {
          top_k(ctx, in, top, positions, direction_of(descending));
        };
        return produce(keys, fill, array_shape{.type = keys.view.type, .size = k}, indices(k));
      },
      "keys"_a, "k"_a, "descending"_a);
}

void bind_pair_selection(nb::module_& module, const char* name,
                         std::int64_t (*function)(context&, input_array, input_array, output_array, output_array)) {
  module.def(
      name,
      [function](const held_column& keys, const held_column& values) {
        const auto fill = [&](context& ctx, input_array in, output_array kept_keys, output_array kept_values) {
          return function(ctx, in, array_of(values), kept_keys, kept_values);
        };
        return produce(keys, fill, like(keys), like(values));
      },
      "keys"_a, "values"_a);
}

}  // namespace

void bind_algorithms(nb::module_& module) {
  bind_sorts(module);
  bind_pair_selection(module, "distinct_by_key", &distinct_by_key);
}

}  // namespace warpkey::python
