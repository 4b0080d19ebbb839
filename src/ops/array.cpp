#include "warpkey/array.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "ops/array.hpp"
#include "ops/validate.hpp"
#include "warpkey/context.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail {
namespace {

std::string quoted(named_array array) { return "'" + std::string(array.name) + "'"; }

}  // namespace

column_ref ref_of(const input_array& values) {
  constexpr value_kind kinds[] = {value_kind::unsigned_integer, value_kind::signed_integer, value_kind::floating};
  if (values.kind != number_kind::other)
    return column_ref::array(values.data, values.width, kinds[static_cast<int>(values.kind)]);
  const u32 word = std::min(values.width, 8U);
  const bool is_words = std::has_single_bit(word) && values.width % word == 0 && bits_as<u64>(values.data) % word == 0;
  return column_ref::array(values.data, values.width, is_words ? value_kind::unsigned_integer : value_kind::bytes);
}

column_view view_of(const input_array& values) {
  using enum type_id;
  constexpr type_id integers[][4] = {{uint8, uint16, uint32, uint64}, {int8, int16, int32, int64}};
  data_type type = data_type::decimal(decimal128, 38, 0);
  if (values.kind == number_kind::floating) {
    type = values.width == 4 ? float32 : float64;
  } else if (values.width <= 8) {
    type = integers[static_cast<int>(values.kind)][std::countr_zero(values.width)];
  }
  return {type, values.size, values.data};
}

void require_numbers(named_array array) {
  const u32 width = array.array.width;
  const bool is_float = array.array.kind == number_kind::floating;
  if (array.array.kind == number_kind::other ||
      (is_float ? width != 4 && width != 8 : !std::has_single_bit(width) || width > 16)) {
    throw type_error(quoted(array) + " must be numbers: integers of 8 to 128 bits, float or double");
  }
}

index_output checked_indices(const context& ctx, const char* name, const output_array& array, i64 size,
                             bool may_be_longer) {
  const named_array named{name, array};
  if (array.kind > number_kind::signed_integer || (array.width != 4 && array.width != 8)) {
    throw type_error(quoted(named) + " must be integers of 32 or 64 bits");
  }
  require_size(named, size, may_be_longer);
  require_on_device(ctx, named);
  return {array.data, array.width};
}

void check_flows(const context& ctx, std::initializer_list<array_flow> flows, i64 size, bool may_be_longer) {
  for (const array_flow& flow : flows) {
    require_size(flow.input, size, false);
    require_size(flow.output, size, may_be_longer);
    require_same_type(flow.input, flow.output);
    require_on_device(ctx, flow.input);
    require_on_device(ctx, flow.output);
    for (const array_flow& other : flows) {
      require_no_overlap(other.input, flow.output, &other == &flow);
      if (&other < &flow) require_no_overlap(other.output, flow.output, false);
    }
  }
}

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
