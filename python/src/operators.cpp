// The operators. A table comes in as a dict of columns, and goes out as one, or as a list in the C++ result's order.
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "streams.hpp"
#include "warpkey/warpkey.hpp"

namespace warpkey::python {
namespace {

using namespace nb::literals;

using aggregation_tuple = std::tuple<std::string, std::optional<std::string>, agg, std::optional<std::string>,
                                     std::optional<double>, std::optional<std::int64_t>>;
/// A name, whether it descends, and whether its nulls come last.
using sort_key_tuple = std::tuple<std::string, bool, bool>;

template <class Operator>
auto run_over(const nb::dict& columns, const Operator& apply) {
  const located_table input = table_of(columns);
  return run_on(input.place, [&](context& ctx) { return apply(ctx, input.view); });
}

void bind_distinct(nb::module_& module) {
  nb::enum_<keep>(module, "Keep")
      .value("first", keep::first)
      .value("last", keep::last)
      .value("any", keep::any)
      .value("none", keep::none);

  module.def(
      "distinct",
      [](nb::handle input, const column_names& on, keep which, const run_options* options) {
        const auto work = [&](context& ctx, auto&& rows) {
          return distinct(ctx, std::forward<decltype(rows)>(rows), on, which);
        };
        return run_operator(options, work, source(input));
      },
      "input"_a, "on"_a, "keep"_a, "options"_a.none());
  module.def(
      "distinct_indices",
      [](const nb::dict& keys, keep which) {
        return hold(run_over(
            keys, [&](context& ctx, const table_view& input) { return distinct_indices(ctx, input, {}, which); }));
      },
      "keys"_a, "keep"_a);
  module.def(
      "distinct_count",
      [](const nb::dict& keys) {
        return run_over(keys, [](context& ctx, const table_view& input) { return distinct_count(ctx, input); });
      },
      "keys"_a);
}

std::vector<aggregation> aggregations_of(const std::vector<aggregation_tuple>& requests) {
  std::vector<aggregation> aggregations;
  aggregations.reserve(requests.size());
  for (const auto& [name, input, function, second, fraction, k] : requests)
    aggregations.push_back({name, input, function, second, fraction, k});
  return aggregations;
}

void bind_partial(nb::module_& module) {
  using steps = partial_aggregation;
  nb::class_<steps>(module, "PartialAggregation")
      .def("__init__",
           [](steps* self, const nb::dict& schema, column_names by, const std::vector<aggregation_tuple>& requests) {
             new (self) steps(table_of(schema).view, std::move(by), aggregations_of(requests));
           })
      .def("update",
           [](const steps& self, const nb::dict& columns, std::int64_t first_row) {
             return dict_of(run_over(
                 columns, [&](context& ctx, const table_view& rows) { return self.update(ctx, rows, first_row); }));
           })
      .def("merge",
           [](const steps& self, const nb::dict& columns) {
             return dict_of(
                 run_over(columns, [&](context& ctx, const table_view& rows) { return self.merge(ctx, rows); }));
           })
      .def("finish", [](const steps& self, const nb::dict& columns, group_order order) {
        return dict_of(
            run_over(columns, [&](context& ctx, const table_view& rows) { return self.finish(ctx, rows, order); }));
      });
  module.def("partition_ids", [](const nb::dict& keys, std::int32_t parts, std::int64_t seed) {
    return hold(
        run_over(keys, [&](context& ctx, const table_view& rows) { return partition_ids(ctx, rows, parts, seed); }));
  });
  module.def(
      "hash_partition", [](const nb::dict& columns, const column_names& on, std::int32_t parts, std::int64_t seed) {
        partitioned_table result = run_over(
            columns, [&](context& ctx, const table_view& rows) { return hash_partition(ctx, rows, on, parts, seed); });
        return std::tuple(dict_of(std::move(result.rows)), std::move(result.offsets));
      });
  module.def("concat", [](const std::vector<nb::dict>& parts) {
    std::vector<table_view> views;
    views.reserve(parts.size());
    for (const nb::dict& part : parts) views.push_back(table_of(part).view);
    return dict_of(run_over(parts.at(0), [&](context& ctx, const table_view&) { return concat(ctx, views); }));
  });
}

void bind_group_by(nb::module_& module) {
  nb::enum_<group_order>(module, "GroupOrder")
      .value("any", group_order::any)
      .value("first_seen", group_order::first_seen)
      .value("sorted", group_order::sorted);

  nb::enum_<agg> functions(module, "Agg");
  for (int number = 0; number <= static_cast<int>(agg::top_k); ++number) {
    const auto function = static_cast<agg>(number);
    functions.value(std::string(to_string(function)).c_str(), function);
  }

  module.def(
      "group_by",
      [](nb::handle input, const column_names& by, const std::vector<aggregation_tuple>& requests, group_order order,
         bool is_reproducible, const run_options* options) {
        const auto work = [&](context& ctx, auto&& rows) {
          return group_by(ctx, std::forward<decltype(rows)>(rows), by, aggregations_of(requests), order,
                          is_reproducible ? float_results::reproducible : float_results::fastest);
        };
        return run_operator(options, work, source(input));
      },
      "input"_a, "by"_a, "aggregations"_a, "order"_a, "reproducible"_a, "options"_a.none());
  module.def("group_ids", [](const nb::dict& keys, group_order order) {
    numbered_groups groups =
        run_over(keys, [&](context& ctx, const table_view& input) { return group_ids(ctx, input, order); });
    return std::tuple(hold(std::move(groups.ids)), hold_all(std::move(groups.keys)));
  });
}

std::vector<sort_key> sort_keys_of(const std::vector<sort_key_tuple>& requests) {
  std::vector<sort_key> keys;
  keys.reserve(requests.size());
  for (const auto& [name, descending, nulls_last] : requests) {
    keys.push_back(
        {.name = name, .order = direction_of(descending), .placement = nulls_last ? nulls::last : nulls::first});
  }
  return keys;
}

void bind_sort(nb::module_& module) {
  module.def(
      "sort_table",
      [](nb::handle input, const std::vector<sort_key_tuple>& by, std::optional<std::int64_t> limit,
         const run_options* options) {
        const auto work = [&](context& ctx, auto&& rows) {
          return sort(ctx, std::forward<decltype(rows)>(rows), sort_keys_of(by), limit);
        };
        return run_operator(options, work, source(input));
      },
      "input"_a, "by"_a, "limit"_a.none(), "options"_a.none());
  module.def(
      "argsort_table",
      [](const nb::dict& columns, const std::vector<sort_key_tuple>& by, std::optional<std::int64_t> limit) {
        return hold(run_over(columns, [&](context& ctx, const table_view& input) {
          return argsort(ctx, input, sort_keys_of(by), limit);
        }));
      },
      "columns"_a, "by"_a, "limit"_a.none());
}

void bind_voxels(nb::module_& module) {
  nb::enum_<voxel_method>(module, "VoxelMethod")
      .value("centroid", voxel_method::centroid)
      .value("first", voxel_method::first);

  module.def(
      "voxel_downsample",
      [](const held_points& input, double size, voxel_method method, const std::array<double, 3>& origin,
         const nb::dict& attributes, bool counts, bool inverse) {
        const voxel_grid grid{.size = size, .method = method, .origin = origin};
        const voxel_extras extras{.attributes = table_of(attributes).view, .counts = counts, .inverse = inverse};
        voxels cells =
            run_on(input.place, [&](context& ctx) { return voxel_downsample(ctx, input.points, grid, extras); });
        std::vector<held_column> requested;
        if (cells.counts) requested.push_back(hold(std::move(*cells.counts)));
        if (cells.inverse) requested.push_back(hold(std::move(*cells.inverse)));
        return std::tuple(hold(std::move(cells.points)), hold_all(std::move(cells.attributes)), std::move(requested));
      },
      "points"_a, "size"_a, "method"_a, "origin"_a, "attributes"_a, "counts"_a, "inverse"_a);
}

void bind_unique(nb::module_& module) {
  module.def("unique", [](const held_column& values, bool index, bool inverse, bool counts, bool sorted, bool equal_nan,
                          std::int64_t row_length) {
    unique_values found = run_on(values.place(), [&](context& ctx) {
      return unique(ctx, values.view, {index, inverse, counts, sorted, equal_nan, row_length});
    });
    std::vector results{hold(std::move(found.values))};
    for (std::optional<column>* extra : {&found.index, &found.inverse, &found.counts}) {
      if (*extra) results.push_back(hold(std::move(**extra)));
    }
    return results;
  });
  module.def("isin", [](const held_column& values, const held_column& candidates, bool invert) {
    return hold(run_on(values.place(), [&](context& ctx) { return isin(ctx, values.view, candidates.view, invert); }));
  });
}

void bind_row_selection(nb::module_& module) {
  module.def(
      "take",
      [](const nb::dict& columns, const held_column& indices) {
        return hold_all(
            run_over(columns, [&](context& ctx, const table_view& input) { return take(ctx, input, indices.view); }));
      },
      "columns"_a, "indices"_a);
  module.def(
      "filter",
      [](const nb::dict& columns, const held_column& mask) {
        return hold_all(
            run_over(columns, [&](context& ctx, const table_view& input) { return filter(ctx, input, mask.view); }));
      },
      "columns"_a, "mask"_a);
}

}  // namespace

located_table table_of(const nb::dict& columns) {
  std::vector<named_view> views;
  views.reserve(columns.size());
  placement place;
  for (const auto [name, values] : columns) {
    const auto& held = nb::cast<const held_column&>(values);
    views.push_back({.name = nb::cast<std::string>(name), .values = held.view});
    if (views.size() == 1) place = held.place();
    if (held.location() != place.location) {
      throw invalid_argument("column '" + views.back().name + "' is on " + to_string(held.location()) + ", but '" +
                             views.front().name + "' is on " + to_string(place.location) +
                             "; pass device= to move them");
    }
  }
  return {.view = table_view(std::move(views)), .place = place};
}

std::vector<held_column> hold_all(table result) {
  std::vector<held_column> held;
  held.reserve(result.columns().size());
  for (named_column& named : std::move(result).release()) held.push_back(hold(std::move(named.values)));
  return held;
}

void bind_operators(nb::module_& module) {
  module.def("check_table", [](const nb::dict& columns) { table_of(columns); }, "columns"_a);
  bind_distinct(module);
  bind_group_by(module);
  bind_partial(module);
  bind_sort(module);
  bind_unique(module);
  bind_voxels(module);
  bind_row_selection(module);
}

}  // namespace warpkey::python
