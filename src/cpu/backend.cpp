#include "core/backend.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "cpu/aggregate.hpp"
#include "cpu/joined_bytes.hpp"
#include "cpu/sort.hpp"
#include "cpu/threads.hpp"
#include "tasks/task.hpp"

namespace warpkey::detail::cpu {
namespace {

constexpr int lookahead = 16;

template <class Task>
void run_range(const Task task, row_range range) {
  if constexpr (bit_task<Task>) {
    for (i64 first = range.begin; first < range.end; first += 64) {
      u64 bits = 0;
      for (i64 item = first; item < std::min(first + 64, range.end); ++item)
        bits |= u64{task.bit(item)} << (item - first);
      store_word(task.bitmap, first / 64, 8, bits);
    }
  } else {
    if constexpr (requires { task.try_range(range.begin, range.end); }) {
      if (task.try_range(range.begin, range.end)) return;
    }
    for (i64 item = range.begin; item < range.end; ++item) {
      if constexpr (requires { task.first_address(item); }) {
        if (item + lookahead < range.end) __builtin_prefetch(task.first_address(item + lookahead));
      }
      task(item);
    }
  }
}

/// Short strings are commonest, and quicker without a call.
void copy_text(byte_range text, u8* target) {
  const auto copy_word = [&](i64 at, std::size_t bytes) { memcpy(target + at, text.first + at, bytes); };
  if (text.size < 4 || text.size > 32) {
    std::copy_n(text.first, text.size, target);
  } else if (text.size < 8) {
    for (const i64 at : {i64{0}, text.size - 4}) copy_word(at, 4);
  } else {
    for (i64 at = 0; at < 32; at += 8) copy_word(std::min(at, text.size - 8), 8);
  }
}

void gather_tile(const text_job job, i64 tile) {
  const i64 first = tile * text_job::tile_items;
  const i64 count = std::min<i64>(job.count - first, text_job::tile_items);
  // Listing them first lets the cache misses of several overlap.
  byte_range texts[text_job::tile_items];
  i64 bytes = 0;
  for (i64 at = 0; at < count; ++at) bytes += (texts[at] = job.texts[first + at]).size;
  if (job.offsets == nullptr) {
    job.tiles[tile] = bytes;
    return;
  }
  for (i64 at = 0; at < count; ++at) __builtin_prefetch(texts[at].first);
  i64 start = job.tiles[tile];
  if (tile == 0) store_word(job.offsets, 0, job.offset_width, 0);
  for (i64 at = 0; at < count; ++at) {
    if (job.bytes != nullptr) copy_text(texts[at], job.bytes + start);
    start += texts[at].size;
    store_word(job.offsets, first + at + 1, job.offset_width, start);
  }
}

key_frequencies count_frequencies(const std::vector<u64>& hashes) {
  struct entry {
    u32 tag;
    u32 count;
  };

  std::vector<entry> table(std::bit_ceil(2 * hashes.size()));
  for (const u64 hash : hashes) {
    const auto tag = static_cast<u32>(hash);
    std::size_t slot = (hash >> 32) & (table.size() - 1);
    while (table[slot].count != 0 && table[slot].tag != tag) slot = (slot + 1) & (table.size() - 1);
    table[slot] = {tag, table[slot].count + 1};
  }
  key_frequencies frequencies;
  for (const entry& key : table) frequencies.include(key_frequencies::of_key(key.count));
  return frequencies;
}

class cpu_backend final : public backend {
 public:
  cpu_backend(int threads, std::shared_ptr<allocator> memory)
      : backend(device::cpu(), nullptr, std::move(memory)), requested_threads_(threads) {}

  void wait() override {}

  void clear(void* target, std::size_t bytes) override {
    run_ranges(threads(), static_cast<i64>(bytes), [&](row_range range) {
      std::fill(static_cast<u8*>(target) + range.begin, static_cast<u8*>(target) + range.end, 0);
    });
  }

  void copy(void* target, const void* source, std::size_t bytes) override {
    const auto* from = static_cast<const u8*>(source);
    run_ranges(threads(), static_cast<i64>(bytes), [&](row_range range) {
      std::copy(from + range.begin, from + range.end, static_cast<u8*>(target) + range.begin);
    });
  }

  void upload_parts(void* target, std::span<const byte_range> host, copy_stream /*route*/) override {
    if (host.size() == 1) return copy(target, host.front().first, host.front().size);
    const joined_bytes whole(host);
    run_ranges(threads(), whole.size(),
               [&](row_range range) { whole.copy(range.begin, range.end, static_cast<u8*>(target) + range.begin); });
  }

  void download(void* host, const void* source, std::size_t bytes) override { copy(host, source, bytes); }

  [[nodiscard]] bool can_read(const void* /*address*/) const override { return true; }

  u64* flag() override { return &flag_; }

  void run(const row_task& task, i64 count) override {
    run_ranges(threads(), count,
               [&](row_range range) { std::visit([&](const auto& chosen) { run_range(chosen, range); }, task.any); });
  }

  i64 scan(const scan_job& job) override {
    i64 total = 0;
    for (i64 at = 0; at < job.count; ++at) job.values[at] = std::exchange(total, total + job[at]);
    return job.values[job.count] = total;
  }

  void sort(const sort_job& job) override {
    report.used = strategy::partitioned;
    report.width = job.width();
    cpu::sort(*this, threads(), job);
  }

  void gather_texts(const text_job& job) override {
    const auto gather_tiles = [&](row_range range) {
      const i64 end = divide_up(range.end, text_job::tile_items);
      for (i64 tile = divide_up(range.begin, text_job::tile_items); tile < end; ++tile) gather_tile(job, tile);
    };
    run_ranges(threads(), job.count, std::cref(gather_tiles));
  }

  key_sample sample(std::span<const column_ref> parts, const sample_rows& rows) override {
    const stored_wide_key wide(*this, parts);
    const std::size_t ranged = std::min<std::size_t>(parts.size(), packed_key::capacity);
    constexpr i64 picks_per_share = 4096;
    std::vector<u64> hashes(rows.count);
    std::vector<key_sample> shares(divide_up(rows.count, picks_per_share));
    run_jobs(threads(), std::ssize(shares), [&](i64 share, int /*thread*/) {
      const row_range picks(rows.count, std::ssize(shares), share);
      const auto own = std::span(hashes).subspan(picks.begin, picks.end - picks.begin);
      // Listing the rows first lets the cache misses of several overlap.
      for (i64 pick = picks.begin; pick < picks.end; ++pick) hashes[pick] = rows.row(pick);
      for (std::size_t part = 0; part < ranged; ++part) {
        value_range range;
        for (const u64 row : own) range.include(value_range::at(parts[part], static_cast<i64>(row)));
        shares[share].ranges[part] = range;
      }
      for (u64& row : own) row = wide.key.hash(static_cast<i64>(row));
    });
    key_sample result;
    for (const key_sample& share : shares) {
      for (std::size_t part = 0; part < ranged; ++part) result.ranges[part].include(share.ranges[part]);
    }
    result.frequencies = count_frequencies(hashes);
    return result;
  }

  std::optional<groups> aggregate(const aggregate_job& job) override { return cpu::aggregate(*this, threads(), job); }

  [[nodiscard]] i64 memory_bytes() const override {
    static const i64 bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return bytes;
  }

  [[nodiscard]] i64 free_bytes() const override { return free_host_bytes(); }

  [[nodiscard]] i64 cache_bytes() const override { return 16 << 20; }

  [[nodiscard]] i64 rows_to_sample(i64 rows, i64 /*group_bytes*/) const override {
    constexpr i64 fits_in_cache = 32768;
    return rows <= fits_in_cache ? 0 : rows / 64;
  }

  [[nodiscard]] int threads() const { return usable_threads(requested_threads_); }

 private:
  int requested_threads_;
  u64 flag_ = 0;
};

}  // namespace

int threads_of(const backend& device) { return static_cast<const cpu_backend&>(device).threads(); }

std::unique_ptr<backend> make_backend(int threads, std::shared_ptr<allocator> memory) {
  return std::make_unique<cpu_backend>(threads, std::move(memory));
}

}  // namespace warpkey::detail::cpu
