#include "warpkey/take.hpp"

#include <string>

#include "core/trace.hpp"
#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "ops/ordering.hpp"
#include "ops/validate.hpp"
#include "warpkey/error.hpp"

namespace warpkey {
namespace {

using namespace detail;

void require_family(backend& device, const std::string& name, const column_view& values, type_family family,
                    const char* expected) {
  validate(device, name, values);
  if (values.dictionary || info_of(values.type.id).family != family) {
    throw type_error(name + " must be " + expected + ", not " +
                     (values.dictionary ? "a dictionary" : to_string(values.type)));
  }
}

row_list checked_rows(backend& device, const column_view& indices, i64 rows) {
  require_family(device, "indices", indices, type_family::integer, "integers");
  require_in_range(device, indices, rows, "an index in 'indices'");
  return row_list::of(indices);
}

}  // namespace

column take(context& ctx, const column_view& values, const column_view& indices) {
  backend& device = ctx.backend();
  validate(device, "values", values);
  return gather(device, values, checked_rows(device, indices, values.size));
}

table take(context& ctx, const table_view& input, const column_view& indices) {
  const trace_range range("warpkey::take");
  backend& device = ctx.backend();
  validate(device, input);
  return gather(device, input, checked_rows(device, indices, input.rows()));
}

table filter(context& ctx, const table_view& input, const column_view& mask) {
  const trace_range range("warpkey::filter");
  backend& device = ctx.backend();
  validate(device, input);
  require_family(device, "mask", mask, type_family::boolean, "boolean");
  if (mask.size != input.rows()) {
    throw invalid_argument("lengths differ: the mask has " + std::to_string(mask.size) + " rows, but the table has " +
                           std::to_string(input.rows()));
  }
  buffer bitmap = bitmap_of(device, ref_of(mask), mask.size);
  return gather(device, input, row_list::of(marked_rows(device, std::move(bitmap), mask.size)));
}

std::int64_t count_nulls(context& ctx, const column_view& values) {
  backend& device = ctx.backend();
  validate_shape(device, "values", values);
  return values.size - count_valid(device, ref_of(values), values.size);
}

}  // namespace warpkey
