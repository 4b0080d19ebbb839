// How twelve number types share few instantiations: integers travel as unsigned words of their width.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "warpkey/algorithms.hpp"
#include "warpkey/detail/execution.hpp"

namespace warpkey::detail::arrays {

/// Throws unless the array is on the device and holds numbers.
void require_numbers(const context& ctx, named_array values);

/// Throws `type_error` unless it holds 32- or 64-bit integers.
void require_positions(named_array positions);

/// Throws unless `value` is a number.
void require_number(const char* name, const scalar& value);

/// Throws unless numbers of this kind have the operation.
void require_operation(operation op, number_kind kind);

/// `checked_result` for a number with the type of `like`.
void* checked_number_result(const context& ctx, const char* name, output_array result, const scalar& like,
                            input_array values);

inline scalar zero_like(input_array values) { return {0, values.width, values.kind}; }

/// A number of one type standing in for a number of another, with no value of its type between the two.
struct rounded {
  scalar value;
  /// Negative, zero or positive, as `value` is below, equal to or above the original.
  int error;
};

rounded round_to_type_of(input_array values, const scalar& original);

/// Calls `visit` with a zero of the unsigned type of this width.
template <class Visit>
void visit_word(u32 width, Visit visit) {
  switch (width) {
    case 1: return visit(u8{});
    case 2: return visit(u16{});
    case 4: return visit(u32{});
    case 8: return visit(std::uint64_t{});
    default: return visit(uint128{});
  }
}

/// Calls `visit` with a zero of the type in which such numbers travel.
template <class Visit>
void visit_carrier(u32 width, number_kind kind, Visit visit) {
  if (kind != number_kind::floating) return visit_word(width, visit);
  return width == 4 ? visit(float{}) : visit(double{});
}

/// The widest word that tiles elements of this width at all these addresses. Elements that are only copied move as
/// such granules.
inline u32 granule_width(u32 width, const void* source, const void* target) {
  return 1U << std::countr_zero(width | 16U | reinterpret_cast<std::uintptr_t>(source) |
                                reinterpret_cast<std::uintptr_t>(target));
}

/// The ends of the order of numbers of some kind, on their own type or their carrier.
template <class T>
T lowest(number_kind kind) {
  if constexpr (std::is_floating_point_v<T>) {
    return -std::numeric_limits<T>::infinity();
  } else {
    return static_cast<T>(kind == number_kind::signed_integer ? uint128{1} << ((8 * sizeof(T)) - 1) : 0);
  }
}

template <class T>
T highest(number_kind kind) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::numeric_limits<T>::quiet_NaN();
  } else {
    return static_cast<T>(~lowest<T>(kind));
  }
}

/// The order of numbers of some kind, or its reverse, on their carrier.
template <class T>
class number_order {
 public:
  explicit number_order(number_kind kind, bool is_reversed = false) {
    if constexpr (std::is_floating_point_v<T>) {
      flip_ = is_reversed;
    } else {
      flip_ = is_reversed ? highest<T>(kind) : lowest<T>(kind);
    }
  }

  [[nodiscard]] WARPKEY_PORTABLE bool precedes(T a, T b) const {
    if constexpr (std::is_floating_point_v<T>) {
      return flip_ ? is_below(b, a) : is_below(a, b);
    } else {
      return static_cast<T>(a ^ flip_) < static_cast<T>(b ^ flip_);
    }
  }

 private:
  std::conditional_t<std::is_floating_point_v<T>, bool, T> flip_;
};

}  // namespace warpkey::detail::arrays
