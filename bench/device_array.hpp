// Typed memory for the workloads that read and write spans.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "host_array.hpp"
#include "warpkey/context.hpp"
#include "warpkey/copy.hpp"

namespace warpkey::bench {

/// On the device of the context that made it.
template <class T>
class device_array {
 public:
  device_array() = default;

  /// Uninitialised.
  device_array(context& ctx, std::int64_t size) : memory_(ctx.allocate(size * sizeof(T))), size_(size) {}

  device_array(context& ctx, const host_array<T>& items)
      : device_array(from_host(ctx, bytes_of(items.data(), items.size())), items.size()) {}

  [[nodiscard]] std::int64_t size() const { return size_; }

  [[nodiscard]] T* data() const { return memory_.data<T>(); }

  [[nodiscard]] std::span<T> span() const { return {data(), static_cast<std::size_t>(size_)}; }

  /// The first `count` items, in memory that the host can read.
  [[nodiscard]] device_array on_host(context& ctx, std::int64_t count) const {
    return {to_host(ctx, bytes_of(data(), count)), count};
  }

  [[nodiscard]] device_array on_host(context& ctx) const { return on_host(ctx, size_); }

  /// For what `on_host` returns.
  const T& operator[](std::int64_t index) const { return data()[index]; }

 private:
  device_array(column bytes, std::int64_t size) : memory_(std::move(bytes).release().data), size_(size) {}

  static column_view bytes_of(const T* items, std::int64_t count) {
    return {type_id::uint8, count * static_cast<std::int64_t>(sizeof(T)), items};
  }

  buffer memory_;
  std::int64_t size_ = 0;
};

}  // namespace warpkey::bench
