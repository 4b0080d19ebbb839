#pragma once

#include "warpkey/detail/basics.hpp"

namespace warpkey::detail::arrays {

/// The steps of a scan that one thread takes over consecutive elements, of which there is at least one.
template <class T, class Operator>
struct scanner {
  Operator op;
  bool is_exclusive;
  /// Only an exclusive scan has one.
  slot<T> init;

  WARPKEY_CALLS_FUNCTOR
  WARPKEY_PORTABLE T operator()(const T& a, const T& b) const { return static_cast<T>(op(a, b)); }

  /// `is_start` says that these are the array's first values, whose total includes `init`.
  WARPKEY_PORTABLE T total(const T* values, int count, bool is_start) const {
    T running = is_start && is_exclusive ? (*this)(init.value, values[0]) : values[0];
    WARPKEY_UNROLL(reads_at_once<T>)
    for (int item = 1; item < count; ++item) running = (*this)(running, values[item]);
    return running;
  }

  /// `before` is the total of all earlier values, unless `is_start`. Returns the total with these.
  WARPKEY_PORTABLE T scan(const T* values, T* output, int count, const slot<T>& before, bool is_start) const {
    const bool lacks_prefix = is_start && !is_exclusive;
    T running = lacks_prefix ? values[0] : (is_start ? init : before).value;
    if (lacks_prefix) output[0] = running;
    WARPKEY_UNROLL(reads_at_once<T>)
    for (int item = lacks_prefix ? 1 : 0; item < count; ++item) {
      const T next = (*this)(running, values[item]);
      output[item] = is_exclusive ? running : next;
      running = next;
    }
    return running;
  }
};

}  // namespace warpkey::detail::arrays
