#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include "warpkey/memory.hpp"

namespace warpkey::test {

/// Tracks the default allocator's use, and can make one allocation fail.
class counting_allocator final : public allocator {
 public:
  explicit counting_allocator(device where) : source_(default_allocator(where)) {}

  void* allocate(std::size_t bytes, stream_handle stream) override {
    const std::int64_t number = allocations_++;
    if (number == failing_allocation_) {
      // An allocator may report failure either way.
      return number % 2 == 0 ? nullptr : throw std::bad_alloc();
    }
    live_bytes_ += bytes;
    peak_bytes_ = std::max(peak_bytes_, live_bytes_);
    return source_->allocate(bytes, stream);
  }

  void deallocate(void* memory, std::size_t bytes, stream_handle stream) noexcept override {
    live_bytes_ -= bytes;
    last_freeing_stream_ = stream;
    source_->deallocate(memory, bytes, stream);
  }

  /// Lets `successes` more allocations through, then fails one.
  void fail_after(std::int64_t successes) { failing_allocation_ = allocations_ + successes; }

  [[nodiscard]] bool has_failed() const { return failing_allocation_ >= 0 && allocations_ > failing_allocation_; }

  [[nodiscard]] std::size_t live_bytes() const { return live_bytes_; }

  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }

  [[nodiscard]] stream_handle last_freeing_stream() const { return last_freeing_stream_; }

 private:
  std::shared_ptr<allocator> source_;
  std::int64_t allocations_ = 0;
  std::int64_t failing_allocation_ = -1;
  std::size_t live_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
  stream_handle last_freeing_stream_ = nullptr;
};

}  // namespace warpkey::test
