#include "arrays/functors.hpp"
#include "warpkey/detail/scan.hpp"

namespace warpkey {
namespace detail::arrays {
namespace {

/// Exclusive where there is an `init`.
void scan(const context& ctx, input_array values, output_array output, const scalar* init, operation op) {
  require_numbers(ctx, {"values", values});
  require_input_and_output(ctx, {"values", values}, {"output", output}, output_length::same);
  require_operation(op, values.kind);
  scalar start = zero_like(values);
  if (init != nullptr) {
    require_number("init", *init);
    const rounded converted = round_to_type_of(values, *init);
    if (converted.error != 0 && values.kind != number_kind::floating) {
      throw invalid_argument("'init' is not a value of the integer type of 'values'");
    }
    start = converted.value;
  }
  visit_carrier(values.width, values.kind, [&]<class T>(T /*zero*/) {
    visit_operator<T>(op, values.kind, [&]<class Operator>(Operator functor) {
      run_scan(ctx, values, output, scanner<T, Operator>{functor, init != nullptr, start.as<T>()});
    });
  });
}

}  // namespace
}  // namespace detail::arrays

void inclusive_scan(context& ctx, input_array values, output_array output, operation op) {
  detail::arrays::scan(ctx, values, output, nullptr, op);
}

void inclusive_scan_async(context& ctx, input_array values, output_array output, operation op) {
  inclusive_scan(ctx, values, output, op);
}

void exclusive_scan(context& ctx, input_array values, output_array output, scalar init, operation op) {
  detail::arrays::scan(ctx, values, output, &init, op);
}

void exclusive_scan_async(context& ctx, input_array values, output_array output, scalar init, operation op) {
  exclusive_scan(ctx, values, output, init, op);
}

}  // namespace warpkey
