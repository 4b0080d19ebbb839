// What the array templates need from a context. It is compiled into the library, which keeps heavy headers out of them.
#pragma once

#include <cstddef>
#include <initializer_list>

#include "warpkey/array.hpp"
#include "warpkey/detail/basics.hpp"

struct CUstream_st;

namespace warpkey::detail::arrays {

/// Where the one or two results of a call go. Either may be null.
struct destination {
  void* first = nullptr;
  void* second = nullptr;
  /// The addresses are the host's, and the call waits to fill them. Otherwise they are the device's.
  bool waits = false;
};

inline destination on_host(void* first, void* second = nullptr) { return {first, second, true}; }

template <class First, class Second = bool>
struct results {
  First first;
  Second second{};

  WARPKEY_PORTABLE void store(const destination& to) const {
    if (to.first != nullptr) *static_cast<First*>(to.first) = first;
    if (to.second != nullptr) *static_cast<Second*>(to.second) = second;
  }
};

using named_arrays = std::initializer_list<named_array>;

/// Throws unless `result` is one element on the device, outside all `others`. Returns its address.
void* checked_result(const context& ctx, const char* name, output_array result, named_arrays others);

template <class T>
void* checked_result(const context& ctx, const char* name, T* result, named_arrays others) {
  return checked_result(ctx, name, std::span(result, 1), others);
}

enum class output_length : u8 { same, at_least };

/// Throws unless both are on the device, and `output` has the type of `input`, has room, and is `input` or apart.
void require_input_and_output(const context& ctx, named_array input, named_array output, output_length length);

bool is_on_gpu(const context& ctx);

[[noreturn]] void refuse_device_only_functor();

/// Uninitialised memory from the context's allocator, for one call.
class temporary {
 public:
  temporary(const context& ctx, std::size_t bytes);
  temporary(const temporary&) = delete;
  temporary& operator=(const temporary&) = delete;
  ~temporary();

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(memory_);
  }

  void clear(const context& ctx) const;

 private:
  /// A `buffer`, whose header would bring in <memory>.
  alignas(void*) u8 owner_[6 * sizeof(void*)];
  void* memory_ = nullptr;
};

// For a CPU context.

/// The length of a job. It is fixed, so that no result depends on the number of threads.
inline constexpr int chunk_length = 1 << 15;

int thread_count(const context& ctx);

void run_jobs(const context& ctx, i64 jobs, void (*work)(const void* closure, i64 job), const void* closure);

/// Calls `work(job)` for each job in [0, jobs), on the context's threads.
template <class Work>
void for_each_job(const context& ctx, i64 jobs, const Work& work) {
  run_jobs(ctx, jobs, [](const void* closure, i64 job) { (*static_cast<const Work*>(closure))(job); }, &work);
}

/// Calls `work(chunk, first, count)` for each chunk of [0, size).
template <class Work>
void for_each_chunk(const context& ctx, i64 size, const Work& work) {
  for_each_job(ctx, piece_count(size, chunk_length), [&](i64 chunk) {
    work(chunk, chunk * chunk_length, piece_length(size - (chunk * chunk_length), chunk_length));
  });
}

/// Copies the values whose bits are set, and returns their number. Without data, a value is its own position.
i64 compact_on_cpu(const context& ctx, input_array values, const u32* marks, void* kept);

// For a GPU context.

int processor_count(const context& ctx);

/// Calls `start`, which returns a `cudaError_t`, with the context's GPU current. The launch itself stays with the
/// caller, whose kernel may be registered with another copy of the CUDA runtime than the library's.
void launch_checked(const context& ctx, int (*start)(const void* closure, CUstream_st* stream), const void* closure);

inline constexpr std::size_t stream_scratch_bytes = 64 << 10;

/// Device memory that belongs to the context's stream. It holds zeros, which each kernel that uses it
/// restores. Null where there is none, as while a graph is being captured.
void* stream_scratch(const context& ctx);

inline constexpr int most_posted_words = 64;

/// Cleared words of pinned memory, for a kernel to post a value to.
u64* expect_post(const context& ctx, int words);

/// Waits for the words, and joins their low halves into `bytes` bytes.
void await_post(const context& ctx, int words, void* value, std::size_t bytes);

}  // namespace warpkey::detail::arrays
