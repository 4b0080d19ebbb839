#include "warpkey/array.hpp"

#include <algorithm>
#include <string>

#include "ops/validate.hpp"
#include "warpkey/context.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail {
namespace {

std::string quoted(named_array array) { return "'" + std::string(array.name) + "'"; }

}  // namespace

void require_on_device(const context& ctx, named_array array) {
  const input_array& values = array.array;
  if (values.size < 0 || values.width == 0) throw invalid_argument(quoted(array) + " has a negative size or no width");
  if (values.size == 0) return;
  if (values.data == nullptr) throw invalid_argument(quoted(array) + " has elements but no data");
  const i32 alignment = values.kind == number_kind::other ? 1 : static_cast<i32>(values.width);
  if (const auto fault = pointer_fault(ctx.backend(), values.data, alignment)) {
    throw invalid_argument(quoted(array) + " " + *fault);
  }
}

void require_no_overlap(named_array a, named_array b, bool may_coincide) {
  const auto begin = [](const input_array& values) { return bits_as<u64>(values.data); };
  const auto end = [&](const input_array& values) { return begin(values) + (values.size * values.width); };
  if (std::max(begin(a.array), begin(b.array)) >= std::min(end(a.array), end(b.array))) return;
  if (may_coincide && a.array.data == b.array.data && a.array.width == b.array.width) return;
  throw invalid_argument(quoted(a) + " and " + quoted(b) + " overlap" +
                         (may_coincide ? "; they must be the same array or apart" : ""));
}

void require_size(named_array array, std::int64_t size, bool may_be_longer) {
  if (array.array.size == size || (may_be_longer && array.array.size > size)) return;
  throw invalid_argument("lengths differ: " + quoted(array) + " has " + std::to_string(array.array.size) +
                         " elements, but needs " + (may_be_longer ? "at least " : "") + std::to_string(size));
}

void require_same_type(named_array a, named_array b) {
  if (a.array.width != b.array.width || a.array.kind != b.array.kind) {
    throw type_error(quoted(a) + " and " + quoted(b) + " have different element types");
  }
}

}  // namespace warpkey::detail
