#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "warpkey/device.hpp"

namespace warpkey {

/// A stream-ordered source of memory. Derive from it to use RMM's or PyTorch's pool, or to track usage.
/// One Warpkey call uses it from one thread at a time, which on the CPU may be a worker thread.
class allocator {
 public:
  allocator() = default;
  allocator(const allocator&) = delete;
  allocator& operator=(const allocator&) = delete;
  virtual ~allocator() = default;

  /// Memory aligned to at least 16 bytes, usable by later work on `stream`. `bytes` is never 0.
  /// On failure, return null or throw `std::bad_alloc` or `out_of_memory`.
  virtual void* allocate(std::size_t bytes, stream_handle stream) = 0;

  /// Work already queued on `stream` may still use the memory.
  virtual void deallocate(void* memory, std::size_t bytes, stream_handle stream) noexcept = 0;

  /// Returns to the system whatever it keeps for later calls. It may wait for the device.
  virtual void release_unused() {}
};

/// The heap on the CPU; on a GPU, a pool that keeps freed memory for later calls.
std::shared_ptr<allocator> default_allocator(device where);

/// Uninitialised memory that frees itself on the stream that allocated it.
class buffer {
 public:
  buffer() = default;
  buffer(std::size_t bytes, std::shared_ptr<allocator> source, stream_handle stream);
  buffer(buffer&& other) noexcept;
  buffer& operator=(buffer&& other) noexcept;
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer();

  /// Null when the size is 0.
  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(memory_);
  }

  /// In bytes. A column's buffer may be larger than its rows need.
  [[nodiscard]] std::size_t size() const { return bytes_; }

 private:
  void* memory_ = nullptr;
  std::size_t bytes_ = 0;
  std::shared_ptr<allocator> source_;
  stream_handle stream_ = nullptr;
  /// The thread that made it, if `stream_` is `cudaStreamPerThread`; otherwise 0.
  std::uint64_t thread_ = 0;
};

/// A result whose length the caller could not know, on the device that made it.
template <class T>
class owned_array {
 public:
  owned_array() = default;

  owned_array(buffer memory, std::size_t size) : memory_(std::move(memory)), size_(size) {}

  [[nodiscard]] T* data() const { return memory_.data<T>(); }

  [[nodiscard]] std::size_t size() const { return data() != nullptr ? size_ : 0; }

  [[nodiscard]] std::span<T> span() const { return {data(), size()}; }

  /// Leaves it empty.
  [[nodiscard]] buffer release() { return std::move(memory_); }

 private:
  buffer memory_;
  std::size_t size_ = 0;
};

}  // namespace warpkey
