// What the array algorithms take: spans of numbers on the context's device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace warpkey {

class context;

using int128 = __int128_t;
using uint128 = __uint128_t;

/// Integers of 8 to 128 bits, float and double.
template <class T>
concept number = (std::is_integral_v<T> && !std::is_same_v<std::remove_cv_t<T>, bool>) ||
                 std::is_same_v<std::remove_cv_t<T>, int128> || std::is_same_v<std::remove_cv_t<T>, uint128> ||
                 std::is_same_v<std::remove_cv_t<T>, float> || std::is_same_v<std::remove_cv_t<T>, double>;

enum class number_kind : std::uint8_t { unsigned_integer, signed_integer, floating, other };

/// A span whose element type is known at run time.
template <class Void>
struct basic_array {
  Void* data = nullptr;
  std::int64_t size = 0;
  /// Bytes per element.
  std::uint32_t width = 1;
  /// `other` elements are only ever copied.
  number_kind kind = number_kind::other;

  basic_array() = default;

  basic_array(Void* data, std::int64_t size, std::uint32_t width, number_kind kind)
      : data(data), size(size), width(width), kind(kind) {}

  template <class T, std::size_t Extent>
    requires std::is_trivially_copyable_v<T> && std::is_convertible_v<T*, Void*>
  basic_array(std::span<T, Extent> values)
      : basic_array(values.data(), static_cast<std::int64_t>(values.size()), sizeof(T),
                    kind_of<std::remove_cv_t<T>>()) {}

  template <class Other>
    requires std::is_same_v<const Other, Void>
  basic_array(const basic_array<Other>& other) : basic_array(other.data, other.size, other.width, other.kind) {}

 private:
  template <class T>
  static constexpr number_kind kind_of() {
    if constexpr (!number<T>) {
      return number_kind::other;
    } else if constexpr (std::is_floating_point_v<T>) {
      return number_kind::floating;
    } else {
      return T(-1) < T(0) ? number_kind::signed_integer : number_kind::unsigned_integer;
    }
  }
};

/// Made implicitly from any `std::span`.
using input_array = basic_array<const void>;
/// Made implicitly from any `std::span` that is not const.
using output_array = basic_array<void>;

namespace detail {

struct named_array {
  const char* name;
  input_array array;
};

/// Throws `invalid_argument` unless the array is on the context's device and, on a GPU, aligned for its elements.
void require_on_device(const context& ctx, named_array array);

/// Throws `invalid_argument` if the two share a byte, unless `may_coincide` and they start at the same address with
/// elements of one size.
void require_no_overlap(named_array a, named_array b, bool may_coincide);

/// Throws `invalid_argument` unless `array` has exactly `size` elements, or at least that many if `may_be_longer`.
void require_size(named_array array, std::int64_t size, bool may_be_longer);

/// Throws `type_error` unless the elements agree in width and kind.
void require_same_type(named_array a, named_array b);

}  // namespace detail
}  // namespace warpkey
