#include "warpkey/memory.hpp"

#include <new>
#include <string>
#include <utility>

#include "warpkey/error.hpp"

namespace warpkey {
namespace {

// Kernels read strings and write bitmaps in whole aligned words.
std::size_t padded(std::size_t bytes) { return (bytes + 15) / 16 * 16; }

}  // namespace

buffer::buffer(std::size_t bytes, std::shared_ptr<allocator> source, stream_handle stream)
    : bytes_(bytes), source_(std::move(source)), stream_(stream) {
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
      stream_(other.stream_) {}

buffer& buffer::operator=(buffer&& other) noexcept {
  buffer taken(std::move(other));
  std::swap(memory_, taken.memory_);
  std::swap(bytes_, taken.bytes_);
  std::swap(source_, taken.source_);
  std::swap(stream_, taken.stream_);
  return *this;
}

buffer::~buffer() {
  if (memory_ != nullptr) source_->deallocate(memory_, padded(bytes_), stream_);
}

}  // namespace warpkey
