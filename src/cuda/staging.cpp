#include "cuda/staging.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>

#include "cpu/joined_bytes.hpp"
#include "cpu/threads.hpp"

namespace warpkey::detail::cuda {
namespace {

constexpr i64 slot_bytes = 4 << 20;
constexpr int most_threads = 12;

/// A slot for each thread. It is pinned on first use and kept, since pinning takes longer than most copies.
struct stage {
  std::mutex mutex;
  void* slots = nullptr;
};

bool is_pageable(const void* host) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, host), "locating a pointer");
  return attributes.type == cudaMemoryTypeUnregistered;
}

/// Waits for its own copies, and not for those that other threads queue after them.
class copy_lane {
 public:
  explicit copy_lane(cudaStream_t stream) : stream_(stream) {
    check(cudaEventCreateWithFlags(&done_, cudaEventDisableTiming), "creating an event");
  }

  copy_lane(const copy_lane&) = delete;
  copy_lane& operator=(const copy_lane&) = delete;

  ~copy_lane() { cudaEventDestroy(done_); }

  void copy(void* target, const void* source, i64 bytes) const {
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_), "copying memory");
    check(cudaEventRecord(done_, stream_), "copying memory");
    check(cudaEventSynchronize(done_), "copying memory");
  }

 private:
  cudaStream_t stream_;
  cudaEvent_t done_ = nullptr;
};

/// Calls `move(lane, slot, begin, length)` for each piece. Each direction has a stage of its own, since the bus runs
/// both ways.
template <class Move>
bool try_staging(int index, cudaStream_t stream, const void* host, i64 total, Move move) {
  const int threads = std::min(cpu::usable_threads(0), most_threads);
  // To the workers, this handle would mean streams of their own.
  if (total < slot_bytes || threads < 2 || stream == cudaStreamPerThread) return false;
  const device_scope scope(index);
  if (!is_pageable(host)) return false;

  // Earlier work on this stream must not hold up other streams' turns at the stage.
  check(cudaStreamSynchronize(stream), "waiting for the stream");
  static stage shared;
  const std::scoped_lock lock(shared.mutex);
  if (shared.slots == nullptr)
    check(cudaHostAlloc(&shared.slots, most_threads * slot_bytes, cudaHostAllocPortable), "pinning host memory");

  // Equal pieces, so that the threads finish together, and long ones, since the driver takes its calls one at a time.
  const i64 pieces = threads * divide_up(total, threads * slot_bytes);
  std::atomic<i64> next = 0;
  cpu::run_jobs(threads, threads, [&](i64 slot, int /*thread*/) {
    // Going back to device 0 afterwards would start it for nothing.
    check(cudaSetDevice(index), "switching GPUs");
    const copy_lane lane(stream);
    for (i64 piece = next++; piece < pieces; piece = next++) {
      const cpu::row_range own(total, pieces, piece);
      move(lane, static_cast<u8*>(shared.slots) + (slot * slot_bytes), own.begin, own.end - own.begin);
    }
  });
  return true;
}

}  // namespace

bool try_staged_upload(int index, cudaStream_t stream, void* target, std::span<const byte_range> host) {
  if (host.empty()) return false;
  const cpu::joined_bytes whole(host);
  return try_staging(index, stream, host.front().first, whole.size(),
                     [&](const copy_lane& lane, u8* slot, i64 begin, i64 length) {
                       whole.copy(begin, begin + length, slot);
                       lane.copy(static_cast<u8*>(target) + begin, slot, length);
                     });
}

bool try_staged_download(int index, cudaStream_t stream, void* host, const void* source, i64 bytes) {
  return try_staging(index, stream, host, bytes, [&](const copy_lane& lane, u8* slot, i64 begin, i64 length) {
    lane.copy(slot, static_cast<const u8*>(source) + begin, length);
    std::copy_n(slot, length, static_cast<u8*>(host) + begin);
  });
}

}  // namespace warpkey::detail::cuda
