// Takes a user's functor to the templates.
#pragma once

#include <type_traits>

#include "warpkey/detail/reduce.hpp"
#include "warpkey/detail/scan.hpp"
#include "warpkey/detail/select.hpp"

namespace warpkey {

/// Wraps a functor whose `operator()` is `__device__` only. Lambdas need no wrapping.
template <class Functor>
struct device_only {
  Functor functor;

  template <class... Arguments>
  __device__ __forceinline__ auto operator()(const Arguments&... arguments) const {
    return functor(arguments...);
  }
};

template <class Functor>
device_only(Functor) -> device_only<Functor>;

namespace detail::arrays {

template <class Functor>
inline constexpr bool is_device_only =
#ifdef __CUDACC_EXTENDED_LAMBDA__
    __nv_is_extended_device_lambda_closure_type(Functor);
#else
    false;
#endif

template <class Functor>
inline constexpr bool is_device_only<device_only<Functor>> = true;

template <class... Functors>
inline constexpr reach reach_of = (is_device_only<Functors> || ...) ? reach::gpu_only : reach::both;

template <class Functor, class... Arguments>
auto wrap_device_functors_in_device_only(const Functor& functor, const Arguments&... arguments) {
  if constexpr (!is_device_only<Functor>) static_cast<void>(functor(arguments...));
}

/// Fails to compile for a `__device__` functor that is not wrapped, whose call on the host would end the process.
/// nvcc checks such a call only in a template that it instantiates at once, as it does for a deduced return type.
template <class Functor, class... Arguments>
concept functor_of = requires(const Functor& functor, const Arguments&... arguments) {
  wrap_device_functors_in_device_only(functor, arguments...);
};

template <class T, class Total, class Operator, class Transform>
void fold_with(context& ctx, input_array values, const Total& init, const Operator& op, const Transform& transform,
               const destination& to) {
  require_on_device(ctx, {"values", values});
  run_reduce<reach_of<Operator, Transform>>(ctx, values, folding<T, Total, Operator, Transform>{init, op, transform},
                                            to);
}

template <class T, class Predicate>
void count_with(context& ctx, input_array values, const Predicate& holds, const destination& to) {
  require_on_device(ctx, {"values", values});
  run_reduce<reach_of<Predicate>>(ctx, values, counting<T, Predicate>{holds}, to);
}

template <class T, class Predicate>
void search_with(context& ctx, input_array values, const Predicate& holds, question asked, const destination& to) {
  require_on_device(ctx, {"values", values});
  run_reduce<reach_of<Predicate>>(ctx, values, searching<T, Predicate>{holds, asked, values.size}, to);
}

template <class T, class Operator>
void scan_with(context& ctx, input_array values, output_array output, const scanner<T, Operator>& steps) {
  require_input_and_output(ctx, {"values", values}, {"output", output}, output_length::same);
  run_scan<reach_of<Operator>>(ctx, values, output, steps);
}

template <class T, class Predicate>
void copy_with(context& ctx, input_array values, output_array kept, const Predicate& holds, const destination& to) {
  require_input_and_output(ctx, {"values", values}, {"kept", kept}, output_length::at_least);
  run_select<reach_of<Predicate>>(ctx, selection_of<T>(values, kept), matching<Predicate>{{}, holds}, to);
}

template <class T, class Equal>
void unique_with(context& ctx, input_array keys, output_array kept, const Equal& equal, const destination& to) {
  require_input_and_output(ctx, {"keys", keys}, {"kept", kept}, output_length::at_least);
  const selection<T> arrays = selection_of<T>(keys, kept);
  run_select<reach_of<Equal>>(ctx, arrays, run_starts<T, Equal>{{}, arrays.values, equal}, to);
}

}  // namespace detail::arrays
}  // namespace warpkey
