#pragma once

// Arrays whose element type is a run-time value, so that one compiled test covers every type.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "host_table.hpp"
#include "warpkey/array.hpp"
#include "warpkey/context.hpp"

namespace warpkey::test {

struct raw_type {
  std::uint32_t width = 1;
  number_kind kind = number_kind::other;
};

std::string to_string(raw_type type);

template <class T>
raw_type raw_type_of() {
  const input_array none = std::span<const T>{};
  return {none.width, none.kind};
}

inline const raw_type int32 = raw_type_of<std::int32_t>();
inline const raw_type int64 = raw_type_of<std::int64_t>();
inline const raw_type uint32 = raw_type_of<std::uint32_t>();
inline const raw_type uint64 = raw_type_of<std::uint64_t>();
inline const raw_type float32 = raw_type_of<float>();
inline const raw_type float64 = raw_type_of<double>();

const std::vector<raw_type>& every_number_type();

/// On the host.
struct raw_array {
  raw_type type;
  std::string bytes;

  [[nodiscard]] std::int64_t size() const { return std::ssize(bytes) / type.width; }

  [[nodiscard]] const char* at(std::int64_t index) const { return bytes.data() + (index * type.width); }

  [[nodiscard]] raw_array rows(const numbers& which) const;
};

template <class T>
raw_array raw_from(const std::vector<T>& items) {
  return {raw_type_of<T>(), {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)}};
}

template <class T>
raw_array raw_of(std::initializer_list<T> items) {
  return {raw_type_of<T>(), {reinterpret_cast<const char*>(items.begin()), items.size() * sizeof(T)}};
}

/// Cuts each number to the type's width.
raw_array raw_integers(raw_type type, const numbers& items);

/// Random bytes.
raw_array raw_values(std::uint32_t width, std::int64_t size);

/// The same bits.
void expect_same(const raw_array& actual, const raw_array& expected, const std::string& what);

/// An array on a device, between bytes that nothing may write.
class guarded_array {
 public:
  /// It starts `offset` elements past an aligned address.
  guarded_array(context& ctx, const raw_array& contents, std::int64_t offset = 0);

  /// Filled with garbage.
  guarded_array(context& ctx, raw_type type, std::int64_t size, std::int64_t offset = 0);

  [[nodiscard]] output_array span() const { return slice(0, size_); }

  [[nodiscard]] output_array slice(std::int64_t first, std::int64_t size) const;

  template <class T>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(span().data);
  }

  /// Fails the test if the bytes around the array have changed.
  [[nodiscard]] raw_array download(context& ctx) const;

  /// For an array of one int64.
  [[nodiscard]] std::int64_t download_count(context& ctx) const;

  /// The array must start with `expected`.
  void expect_start(context& ctx, const raw_array& expected, const std::string& what) const;

 private:
  raw_type type_;
  std::int64_t size_;
  std::int64_t start_;
  buffer memory_;
};

}  // namespace warpkey::test
