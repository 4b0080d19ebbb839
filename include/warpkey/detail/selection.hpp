// What a selection works on, and the selectors that decide it.
#pragma once

#include "warpkey/detail/basics.hpp"

namespace warpkey::detail::arrays {

template <class T>
struct selection {
  const T* values;
  T* kept;
  i64 size;
  /// Unless null, gets a bit for each value from a selector that `shares_marks`.
  u32* marks = nullptr;
};

/// A selector adds `keeps(part, first, at)`, which decides on `part[at]`, the array's element `first + at`.
struct selector_defaults {
  static constexpr bool shares_marks = false;
  /// Whether it decides without looking at `part`.
  static constexpr bool reads_flags = false;
  /// Whether it selects among the positions themselves, which need no input.
  static constexpr bool keeps_positions = false;

  [[nodiscard]] WARPKEY_PORTABLE i64 reported_count(i64 kept) const { return kept; }
};

template <class Predicate>
struct matching : selector_defaults {
  Predicate holds;

  WARPKEY_CALLS_FUNCTOR
  template <class T>
  WARPKEY_PORTABLE bool keeps(const T* part, i64 /*first*/, int at) const {
    return static_cast<bool>(holds(part[at]));
  }
};

/// Keeps each element that differs from the one before it.
template <class T, class Equal>
struct run_starts : selector_defaults {
  static constexpr bool shares_marks = true;

  const T* values;
  Equal equal;

  WARPKEY_CALLS_FUNCTOR
  WARPKEY_PORTABLE bool keeps(const T* part, i64 first, int at) const {
    if (at > 0) return !equal(part[at - 1], part[at]);
    return first == 0 || !equal(values[first - 1], part[0]);
  }
};

}  // namespace warpkey::detail::arrays
