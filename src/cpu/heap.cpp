// The CPU's default allocator. Faulting in fresh memory takes about as long as most operators' own work, so large
// blocks get huge pages, and some are kept for later.

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "core/backend.hpp"

namespace warpkey::detail::cpu {
namespace {

constexpr i64 huge_page = 2 << 20;
/// Rounding a smaller block up to huge pages would waste too much.
constexpr std::size_t least_mapped_bytes = 8 << 20;

u8* map_aligned(i64 bytes) {
  void* const mapped = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  // Mappings grow downwards, so keeping the top makes successive ones neighbours.
  const i64 skipped = huge_page - (bits_as<i64>(mapped) % huge_page);
  u8* const first = static_cast<u8*>(mapped) + skipped;
  munmap(mapped, skipped);
  if (skipped != huge_page) munmap(first + bytes, huge_page - skipped);
  madvise(first, bytes, MADV_HUGEPAGE);
  return first;
}

class heap final : public allocator {
 public:
  heap() {
    spares_.reserve(most_spare_bytes_ / huge_page + 1);
    const auto unlock = [] { mutex.unlock(); };
    pthread_atfork([] { mutex.lock(); }, unlock, unlock);
  }

  void* allocate(std::size_t bytes, stream_handle /*stream*/) override {
    if (bytes > INT64_MAX / 2) return nullptr;
    if (bytes >= least_mapped_bytes) return take_or_map(round_up(static_cast<i64>(bytes), huge_page));
    void* memory = nullptr;
    if (posix_memalign(&memory, bytes >= huge_page ? huge_page : 64, bytes) != 0) return nullptr;
    if (bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }

  void deallocate(void* memory, std::size_t bytes, stream_handle /*stream*/) noexcept override {
    if (bytes < least_mapped_bytes) return std::free(memory);
    block freed{static_cast<u8*>(memory), round_up(static_cast<i64>(bytes), huge_page)};
    // The system may then take the pages back whenever it is short.
    madvise(freed.first, freed.bytes, MADV_FREE);
    const std::scoped_lock lock(mutex);
    spare_bytes_ += freed.bytes;
    std::erase_if(spares_, [&](block other) {
      if (other.first + other.bytes != freed.first && freed.first + freed.bytes != other.first) return false;
      freed = {std::min(freed.first, other.first), freed.bytes + other.bytes};
      return true;
    });
    spares_.push_back(freed);
    unmap_oldest(spare_bytes_ - most_spare_bytes_);
  }

  void release_unused() override {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    const std::scoped_lock lock(mutex);
    unmap_oldest(spare_bytes_);
  }

  [[nodiscard]] i64 spare_bytes() const {
    const std::scoped_lock lock(mutex);
    return spare_bytes_;
  }

 private:
  struct block {
    u8* first;
    i64 bytes;
  };

  u8* take_or_map(i64 bytes) {
    const std::scoped_lock lock(mutex);
    const auto best =
        std::ranges::min_element(spares_, {}, [&](block own) { return static_cast<u64>(own.bytes - bytes); });
    if (best != spares_.end() && best->bytes >= bytes) return take(best, bytes);
    // So the spares never add to the peak.
    unmap_oldest(bytes);
    return map_aligned(bytes);
  }

  u8* take(std::vector<block>::iterator spare, i64 bytes) {
    u8* const first = spare->first;
    *spare = {first + bytes, spare->bytes - bytes};
    spare_bytes_ -= bytes;
    if (spare->bytes == 0) spares_.erase(spare);
    return first;
  }

  void unmap_oldest(i64 bytes) {
    while (bytes > 0 && !spares_.empty()) {
      const i64 length = std::min(bytes, spares_.front().bytes);
      munmap(take(spares_.begin(), length), length);
      bytes -= length;
    }
  }

  static inline std::mutex mutex;
  const i64 most_spare_bytes_ =
      round_up(std::min<i64>(1 << 30, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 16), huge_page);
  /// The oldest first.
  std::vector<block> spares_;
  i64 spare_bytes_ = 0;
};

}  // namespace

std::shared_ptr<allocator> heap_allocator() {
  static const auto instance = std::make_shared<heap>();
  return instance;
}

i64 spare_heap_bytes() { return static_cast<const heap&>(*heap_allocator()).spare_bytes(); }

}  // namespace warpkey::detail::cpu
