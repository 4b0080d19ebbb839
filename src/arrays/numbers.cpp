#include "arrays/numbers.hpp"

#include <cmath>
#include <string>

#include "warpkey/error.hpp"

namespace warpkey::detail::arrays {
namespace {

bool is_number_type(u32 width, number_kind kind) {
  if (kind == number_kind::floating) return width == 4 || width == 8;
  return kind != number_kind::other && std::has_single_bit(width) && width <= 16;
}

/// An integer of either signedness, or the integer part of a float.
struct whole_number {
  bool is_negative;
  uint128 magnitude;
};

template <class T>
int three_way(T a, T b) {
  return is_below(a, b) ? -1 : static_cast<int>(is_below(b, a));
}

int three_way(whole_number a, whole_number b) {
  if (a.is_negative != b.is_negative) return a.is_negative ? -1 : 1;
  return a.is_negative ? three_way(b.magnitude, a.magnitude) : three_way(a.magnitude, b.magnitude);
}

whole_number whole_of(const scalar& integer) {
  const auto bits = integer.as<uint128>();
  const bool is_negative = integer.kind == number_kind::signed_integer && static_cast<int128>(bits) < 0;
  return {is_negative, is_negative ? -bits : bits};
}

/// Compares exact values, in the order of keys.
int compare(const scalar& a, const scalar& b) {
  const bool is_a_float = a.kind == number_kind::floating;
  if (b.kind != number_kind::floating) return is_a_float ? -compare(b, a) : three_way(whole_of(a), whole_of(b));
  const auto real = b.as<double>();
  if (is_a_float) return three_way(a.as<double>(), real);
  if (std::isnan(real) || std::abs(real) >= 0x1p128) return real < 0 ? 1 : -1;
  const double whole = std::trunc(real);
  const int by_whole = three_way(whole_of(a), whole_number{whole < 0, static_cast<uint128>(std::abs(whole))});
  return by_whole != 0 ? by_whole : three_way(whole, real);
}

}  // namespace

void require_numbers(const context& ctx, named_array values) {
  if (!is_number_type(values.array.width, values.array.kind)) {
    throw type_error("'" + std::string(values.name) + "' must hold integers, floats or doubles");
  }
  require_on_device(ctx, values);
}

void require_positions(named_array positions) {
  const input_array& array = positions.array;
  const bool are_integers = array.kind == number_kind::signed_integer || array.kind == number_kind::unsigned_integer;
  if (!are_integers || (array.width != 4 && array.width != 8)) {
    throw type_error("'" + std::string(positions.name) + "' must hold 32- or 64-bit integers");
  }
}

void require_number(const char* name, const scalar& value) {
  if (!is_number_type(value.width, value.kind)) throw type_error("'" + std::string(name) + "' must be a number");
}

void require_operation(operation op, number_kind kind) {
  if (op > operation::bit_xor) throw invalid_argument("'op' is not an operation");
  if (op >= operation::bit_and && kind == number_kind::floating) {
    throw type_error("'op' is a bit operation, which floats do not have");
  }
}

void* checked_number_result(const context& ctx, const char* name, output_array result, const scalar& like,
                            input_array values) {
  if (result.width != like.width || result.kind != like.kind) {
    throw type_error("'" + std::string(name) + "' does not have the type of the result");
  }
  return checked_result(ctx, name, result, {{"values", values}});
}

rounded round_to_type_of(input_array values, const scalar& original) {
  const scalar nearest = visit_number_type(values.width, values.kind, [&]<class T>(T /*zero*/) -> scalar {
    if constexpr (!std::is_floating_point_v<T>) {
      if (const T end = lowest<T>(values.kind); compare(original, end) <= 0) return end;
      if (const T end = highest<T>(values.kind); compare(original, end) >= 0) return end;
    }
    return original.as<T>();
  });
  return {nearest, compare(nearest, original)};
}

}  // namespace warpkey::detail::arrays
