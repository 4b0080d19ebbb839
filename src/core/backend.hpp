#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/column_ref.hpp"
#include "warpkey/memory.hpp"
#include "warpkey/tuning.hpp"

namespace warpkey::detail {

struct aggregate_job;
struct groups;
struct key_sample;
struct row_task;
struct sample_rows;
struct ordering_job;
struct sort_job;
struct text_job;

namespace tables {
struct fill_job;
}

inline constexpr i64 least_memory_limit = 1'000'000;

/// `aside` is a stream of its own, which any thread may use while the back end works.
enum class copy_stream : u8 { own, aside };

enum class waiting : u8 { never, for_total };

/// Writes the exclusive prefix sums of `count` numbers to `values`, and the total after them.
struct scan_job {
  i64* values;
  i64 count;
  /// Where set, the numbers are the counts of ones in these words. Otherwise they are `values` themselves.
  const u64* bitmap = nullptr;
  waiting wait = waiting::never;

  WK_PORTABLE i64 operator[](i64 at) const { return bitmap != nullptr ? count_ones(bitmap[at]) : values[at]; }
};

/// Up to 2^31 - 1 words, to be grouped by the top `bits` of their hash.
struct split_job {
  const void* words;
  u32 word_bytes;
  i64 rows;
  hasher hash;
  u32 bits;
};

struct split_words {
  buffer words;
  /// Where each came from, in 32 bits.
  buffer rows;
};

/// The whole steps that operators are written over. A back end owns the strategy and the fusion inside each.
class backend {
 public:
  backend(device where, stream_handle stream, std::shared_ptr<allocator> memory)
      : location(where), stream(stream), memory(std::move(memory)) {}

  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;
  virtual ~backend() = default;

  [[nodiscard]] buffer allocate(std::size_t bytes) const { return {bytes, memory, stream}; }

  template <class T>
  [[nodiscard]] buffer allocate(i64 count) const {
    return allocate(static_cast<std::size_t>(count) * sizeof(T));
  }

  template <class T>
  [[nodiscard]] buffer allocate_zeroed(i64 count) {
    buffer result = allocate<T>(count);
    clear(result.data(), result.size());
    return result;
  }

  /// For strings. A GPU reads their last word whole, so its spare bytes get a value.
  [[nodiscard]] buffer allocate_text(i64 bytes) {
    buffer result = allocate(bytes);
    if (location != device::cpu() && bytes % 8 != 0) clear(result.data() + (bytes / 8 * 8), 8);
    return result;
  }

  /// Waits for one value on the device.
  template <class T>
  T read(const T* address) {
    T value;
    download(&value, address, sizeof value);
    return value;
  }

  virtual void wait() = 0;

  /// Orders later work after the `cudaEvent_t` at this address.
  virtual void follow_event(const void* /*event*/) {}

  virtual void clear(void* target, std::size_t bytes) = 0;
  virtual void copy(void* target, const void* source, std::size_t bytes) = 0;
  /// The host's side of these two may be reused on return.
  virtual void upload_parts(void* target, std::span<const byte_range> host, copy_stream route) = 0;
  virtual void download(void* host, const void* source, std::size_t bytes) = 0;

  void upload(void* target, const void* host, std::size_t bytes) {
    const byte_range whole{static_cast<const u8*>(host), static_cast<i64>(bytes)};
    upload_parts(target, {&whole, 1}, copy_stream::own);
  }

  /// False where a kernel could not read this address.
  [[nodiscard]] virtual bool can_read(const void* address) const = 0;

  /// Whether work is being recorded in a CUDA graph.
  [[nodiscard]] virtual bool is_capturing() const { return false; }

  /// A word that both tasks and the host can reach. The next step may overwrite it.
  virtual u64* flag() = 0;

  /// Runs a task on each of `count` items.
  virtual void run(const row_task& task, i64 count) = 0;

  /// Returns the total if it waits for it.
  virtual i64 scan(const scan_job& job) = 0;

  virtual void sort(const sort_job& job) = 0;

  /// Measures the strings' tiles or, once the job has offsets to write, copies them.
  virtual void gather_texts(const text_job& job) = 0;

  /// Does a small ordering in fewer steps than the general route. False if it declines.
  virtual bool try_order_small(const ordering_job& /*job*/) { return false; }

  /// Inserts many rows in a container's table, which has room for them, a segment at a time. False if it declines.
  virtual bool try_fill_table(const tables::fill_job& /*job*/) { return false; }

  /// Empty if it declines.
  virtual std::optional<split_words> try_split_words(const split_job& /*job*/) { return {}; }

  virtual key_sample sample(std::span<const column_ref> parts, const sample_rows& rows) = 0;

  /// Empty where a key falls outside the job's key plan.
  virtual std::optional<groups> aggregate(const aggregate_job& job) = 0;

  /// All that the device has.
  [[nodiscard]] virtual i64 memory_bytes() const = 0;

  /// What it could still give out.
  [[nodiscard]] virtual i64 free_bytes() const = 0;

  /// The most bytes of table that are still fast to access at random.
  [[nodiscard]] virtual i64 cache_bytes() const = 0;

  /// 0 where `aggregate` is done sooner without a sample. `group_bytes` are those of a key and its states.
  [[nodiscard]] virtual i64 rows_to_sample(i64 rows, i64 group_bytes) const = 0;

  const device location;
  const stream_handle stream;  // NOLINT(misc-misplaced-const)
  std::shared_ptr<allocator> memory;
  std::optional<i64> memory_limit;
  std::string spill_folder;
  tuning overrides;
  plan_report report;
  bool wide_indices = false;
};

// Each back end defines its own of these.
namespace cpu {
std::unique_ptr<backend> make_backend(int threads, std::shared_ptr<allocator> memory);
std::shared_ptr<allocator> heap_allocator();
/// What it keeps for later.
i64 spare_heap_bytes();
int threads_of(const backend& device);
/// What the system and the control group can give without swapping.
i64 free_host_bytes();
}  // namespace cpu

namespace cuda {
std::unique_ptr<backend> make_backend(int index, stream_handle stream, std::shared_ptr<allocator> memory);
std::shared_ptr<allocator> pool_allocator(int index);
int device_count();
int current_device();
/// For all of its streams.
void wait_for_device(int index);
std::string device_name(int index);
}  // namespace cuda

}  // namespace warpkey::detail
