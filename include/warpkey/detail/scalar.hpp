// `scalar`, which warpkey/algorithms.hpp exports.
#pragma once

#include <cstdint>
#include <span>

#include "warpkey/array.hpp"

namespace warpkey {

namespace detail {

/// Calls `visit` with a zero of the number type that has this width and kind.
template <class Visit>
auto visit_number_type(std::uint32_t width, number_kind kind, Visit visit) {
  if (kind == number_kind::floating) return width == 4 ? visit(float{}) : visit(double{});
  const bool is_signed = kind == number_kind::signed_integer;
  switch (width) {
    case 1: return is_signed ? visit(std::int8_t{}) : visit(std::uint8_t{});
    case 2: return is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
    case 4: return is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
    case 8: return is_signed ? visit(std::int64_t{}) : visit(std::uint64_t{});
    default: return is_signed ? visit(int128{}) : visit(uint128{});
  }
}

}  // namespace detail

/// A number whose type is known at run time. Made implicitly from any number.
struct scalar {
  /// The value's own bytes, followed by zeros.
  uint128 bits = 0;
  std::uint32_t width;
  number_kind kind;

  scalar(uint128 bits, std::uint32_t width, number_kind kind) : bits(bits), width(width), kind(kind) {}

  template <number T>
  scalar(T value) : width(sizeof(T)), kind(input_array(std::span<T>()).kind) {
    __builtin_memcpy(&bits, &value, sizeof value);
  }

  /// Converts as `static_cast` does.
  template <number T>
  [[nodiscard]] T as() const {
    return detail::visit_number_type(width, kind, [this](auto value) {
      __builtin_memcpy(&value, &bits, sizeof value);
      return static_cast<T>(value);
    });
  }
};

}  // namespace warpkey
