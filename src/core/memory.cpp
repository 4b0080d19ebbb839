#include "warpkey/memory.hpp"

#include <atomic>
#include <bit>
#include <new>
#include <string>
#include <utility>

#include "warpkey/error.hpp"

namespace warpkey {
namespace {

// Kernels read strings and write bitmaps in whole aligned words.
std::size_t padded(std::size_t bytes) { return (bytes + 15) / 16 * 16; }

/// `cudaStreamPerThread` is a different stream in each thread. Unlike a thread's id, its number is never reused.
std::uint64_t thread_of(stream_handle stream) {
  constexpr std::uintptr_t per_thread_stream = 2;
  if (std::bit_cast<std::uintptr_t>(stream) != per_thread_stream) return 0;
  static std::atomic<std::uint64_t> threads = 0;
  thread_local const std::uint64_t number = ++threads;
  return number;
}

}  // namespace

buffer::buffer(std::size_t bytes, std::shared_ptr<allocator> source, stream_handle stream)
    : bytes_(bytes), source_(std::move(source)), stream_(stream), thread_(thread_of(stream)) {
  if (bytes == 0) return;
  if (!source_) throw invalid_argument("a buffer needs an allocator");
  try {
    if (padded(bytes) >= bytes) memory_ = source_->allocate(padded(bytes), stream);
  } catch (const std::bad_alloc&) {
    memory_ = nullptr;
  }
  if (memory_ == nullptr) throw out_of_memory("out of memory: could not allocate " + std::to_string(bytes) + " bytes");
}

buffer::buffer(buffer&& other) noexcept
    : memory_(std::exchange(other.memory_, nullptr)),
      bytes_(std::exchange(other.bytes_, 0)),
      source_(std::move(other.source_)),
      stream_(other.stream_),
      thread_(other.thread_) {}

buffer& buffer::operator=(buffer&& other) noexcept {
  buffer taken(std::move(other));
  std::swap(memory_, taken.memory_);
  std::swap(bytes_, taken.bytes_);
  std::swap(source_, taken.source_);
  std::swap(stream_, taken.stream_);
  std::swap(thread_, taken.thread_);
  return *this;
}

buffer::~buffer() {
  // Another thread's stream has no handle here, but the legacy default stream waits for it.
  if (memory_ != nullptr)
    source_->deallocate(memory_, padded(bytes_), thread_of(stream_) == thread_ ? stream_ : nullptr);
}

}  // namespace warpkey
