#include "values.hpp"

#include <cstdint>
#include <string>

#include "host_array.hpp"
#include "host_column.hpp"
#include "warpkey/warpkey.hpp"
#include "workload.hpp"

namespace warpkey::bench {
namespace {

template <class T>
column make_values(context& ctx, const value_spec& spec, std::int64_t rows) {
  const auto values = tabulate(rows, [&](std::int64_t row) { return static_cast<T>(spec.at(row)); });
  bitmap validity;
  if (spec.null_share > 0) validity = make_validity(rows, [&](std::int64_t row) { return spec.is_valid(row); });
  return from_host(ctx, column_view(span_of(values), validity.data()));
}

}  // namespace

std::string value_spec::name() const {
  return (integer ? "int" : "float") + std::to_string(variant) +
         (null_share > 0 ? "_nulls" + std::to_string(null_share) : "");
}

column_view value_column(workshop& shop, const value_spec& spec, std::int64_t rows) {
  const std::string name = spec.name() + "/" + std::to_string(rows);
  if (!shop.cache.contains(name)) {
    const auto make = spec.integer ? make_values<std::int64_t> : make_values<double>;
    shop.cache.emplace(name, make(shop.ctx, spec, rows));
  }
  return shop.cache.at(name);
}

}  // namespace warpkey::bench
