// A block places the keys of one segment in shared memory, notes which row gives each its value, and writes them out.
#include "cuda/table_fill.cuh"

#include "cuda/prefetch.cuh"

namespace warpkey::detail::cuda {
namespace {

using tables::bucket_slots;
using tables::marker_count;
using tables::on_match;

constexpr u32 fill_threads = 384;
constexpr int items = 4;
/// One block would hold up the rest with more.
constexpr u32 most_block_rows = 1 << 16;

/// A slot's owner is one more than a row, or 0 if it has none, or this if it keeps its value.
constexpr u32 kept = ~0U;
/// Added to an owner that has met a row with another value, where their order is not known.
constexpr u32 contested = 1U << 31;

template <class Word, class Value>
class segment_filler {
 public:
  using table_type = tables::table<tables::plain_keys<Word>, Value>;
  using slot = typename table_type::slot;
  static constexpr bool has_value = table_type::has_value;

  WK_PORTABLE static u32 shared_bytes(u32 buckets) {
    return round_up((buckets + marker_count) * ((bucket_slots * (sizeof(Word) + (has_value ? sizeof(u32) : 0))) + 1),
                    16);
  }

  __device__ explicit segment_filler(const fill_args& args) : args_(args), local_{args.memory, {}} {
    local_.memory.segment_bits = 0;
  }

  __device__ __forceinline__ void clear() const {
    block_for(shared_bytes(buckets()) / 16, [](u32 at) { dynamic_shared<uint4>()[at] = {}; });
    __syncthreads();
  }

  __device__ __forceinline__ void load() const {
    each_slot<Word>([](u32 /*place*/, const slot& home) { return home.tag; },
                    [&](u32 place, slot& /*home*/, Word tag) {
                      tags()[place] = tag;
                      if (has_value && tag != tables::empty_tag && args_.rule != on_match::assign)
                        owners()[place] = kept;
                    });
    __syncthreads();
    // A side bucket's key has nowhere else to go, so it takes its erased slot again.
    if (const u32 place = buckets() + threadIdx.x; threadIdx.x < marker_count && tags()[place] == tables::erased_tag) {
      tags()[place] = tables::empty_tag;
      if (has_value) owners()[place] = 0;
    }
    __syncthreads();
  }

  /// False if some key found no room.
  __device__ __forceinline__ bool insert() {
    bool has_room = true;
    place_rows([&](u32 row, u32 place, bool is_new) {
      inserted_ += static_cast<u32>(is_new);
      has_room &= place != nowhere;
      if (has_value && place != nowhere) contend(row, place);
    });
    return __syncthreads_and(has_room) != 0;
  }

  __device__ __forceinline__ void store() const {
    using vector = std::conditional_t<sizeof(slot) == 16, uint4, std::conditional_t<sizeof(slot) == 8, uint2, u32>>;
    const auto row_at = [&](u32 place) { return has_value ? owners()[place] - 1 : 0; };
    const auto is_row = [](u32 row) { return row < contested - 1; };
    each_slot<Value>(
        [&](u32 place, const slot& /*home*/) {
          return is_row(row_at(place)) ? value_at<Value>(args_, row_at(place)) : Value{};
        },
        [&](u32 place, slot& home, [[maybe_unused]] Value value) {
          slot filled{tags()[place]};
          if constexpr (has_value) filled.value = value;
          // As a stream, so that the rows of other blocks stay in L2.
          if (args_.is_blank || row_at(place) < kept - 1)
            store_once(reinterpret_cast<vector*>(&home), bits_as<vector>(filled));
        });
    u8* const home_marks = args_.memory.marks + (blockIdx.x * buckets());
    // The side buckets' marks follow the last segment's, and may share a word with them.
    const u32 count = blockIdx.x + 1 == gridDim.x ? all_buckets() : buckets();
    block_for(count, [&](u32 at) { home_marks[at] = args_.is_blank ? marks()[at] : marks()[at] | home_marks[at]; });
  }

  /// After `store`: counts the new keys, and sees to the rows that own no slot.
  __device__ __forceinline__ void finish() {
    count_inserted(args_.memory, inserted_);
    if constexpr (has_value) {
      if (__syncthreads_or(has_lost_) == 0) return;
      if (args_.rule != on_match::apply) {
        return each_slot<u32>([&](u32 place, const slot& /*home*/) { return owners()[place]; },
                              [&](u32 place, slot& home, u32 owner) {
                                if (owner > contested && owner != kept) call_vote(args_, key_at(place), &home);
                              });
      }
      place_rows([&](u32 row, u32 place, bool /*is_new*/) {
        if (owners()[place] == row + 1) return;
        slot& home = home_of(place % all_buckets(), place / all_buckets());
        tables::combine_numbers(&home.value, value_at<Value>(args_, row), args_.op, args_.kind);
      });
    }
  }

 private:
  static constexpr u32 nowhere = ~0U;

  [[nodiscard]] __device__ __forceinline__ u32 buckets() const { return args_.memory.segment_buckets; }

  [[nodiscard]] __device__ __forceinline__ u32 all_buckets() const { return buckets() + marker_count; }

  [[nodiscard]] __device__ __forceinline__ Word key_at(u32 place) const {
    return local_.key_of({tags()[place]}, place % all_buckets());
  }

  /// The first slots of all buckets, then the second and so on, for fewer bank conflicts.
  __device__ __forceinline__ static Word* tags() { return dynamic_shared<Word>(); }

  [[nodiscard]] __device__ __forceinline__ u32* owners() const {
    return reinterpret_cast<u32*>(tags() + (bucket_slots * all_buckets()));
  }

  [[nodiscard]] __device__ __forceinline__ u8* marks() const {
    return reinterpret_cast<u8*>(owners() + (has_value ? bucket_slots * all_buckets() : 0));
  }

  [[nodiscard]] __device__ __forceinline__ slot& home_of(u32 bucket, u32 index) const {
    const u32 first = bucket < buckets() ? blockIdx.x * buckets() : args_.memory.buckets() - buckets();
    return static_cast<slot*>(args_.memory.slots)[(u64{first + bucket} * bucket_slots) + index];
  }

  /// Calls `visit(place, home, read(place, home))` on the segment's slots, and on the side buckets whose keys belong to
  /// it. Several reads are in flight at once.
  template <class Item, class Read, class Visit>
  __device__ __forceinline__ void each_slot(Read read, Visit visit) const {
    constexpr int at_once = 8;
    constexpr u32 step = fill_threads / bucket_slots;
    const u32 index = threadIdx.x % bucket_slots;
    const u32 own = threadIdx.x / bucket_slots;
#pragma unroll 1
    for (u32 first = own; first < buckets(); first += at_once * step) {
      const auto group = tile<at_once, step>::within(first, buckets());
      const u32 place = (index * all_buckets()) + first;
      slot* const homes = &home_of(first, index);
      Item items[at_once] = {};
      group.each([&](int item) { items[item] = read(place + (item * step), homes[item * fill_threads]); });
      group.each([&](int item) { visit(place + (item * step), homes[item * fill_threads], items[item]); });
    }
    if (own < marker_count && args_.memory.segment_of(args_.memory.segment_hash(Word{own})) == blockIdx.x) {
      const u32 place = (index * all_buckets()) + buckets() + own;
      slot& home = home_of(buckets() + own, index);
      visit(place, home, read(place, home));
    }
  }

  /// Calls `visit(row, place, is_new)` once each row's key has a slot. Erased slots count as taken.
  template <class Visit>
  __device__ __forceinline__ void place_rows(Visit visit) const {
    const row_segment piece = piece_of(args_, blockIdx.x);
#pragma unroll 1
    for (u32 start = piece.begin; start < piece.end; start += most_pending * fill_threads) {
      // First each row tries its home bucket, with the whole warp in step. Then each lane goes on with its own rest.
      const auto* keys = static_cast<const Word*>(args_.keys) + start + threadIdx.x;
      u32 pending = 0;
#pragma unroll 1
      for (u32 first = 0; first < most_pending && start + (first * fill_threads) < piece.end; first += items) {
        const auto rows = tile<items, fill_threads>::within(start + (first * fill_threads) + threadIdx.x, piece.end);
        Word own[items] = {};
        rows.each([&](int item) { own[item] = __ldg(keys + ((first + item) * fill_threads)); });
        rows.each([&](int item) {
          if (belongs_to(args_, blockIdx.x, own[item]) &&
              !try_bucket(local_.target_of(own[item]), rows.row(item), visit)) {
            pending |= 1U << (first + item);
          }
        });
        __syncwarp();
      }
      // Any sooner, and the writes of other blocks would push them out of L2 again.
      prefetch_rows(args_.values, sizeof(Value), piece, threadIdx.x);
      go_past_homes(pending, start, visit);
    }
  }

  static constexpr u32 most_pending = 32;

  template <class Visit>
  __device__ __forceinline__ void go_past_homes(u32 pending, u32 start, Visit visit) const {
    auto aim = local_.target_of(0);
    u32 row = 0;
    bool is_busy = false;
#pragma unroll 1
    while (warp_any(is_busy || pending != 0)) {
      if (!is_busy && pending != 0) {
        row = start + ((__ffs(static_cast<int>(pending)) - 1) * fill_threads) + threadIdx.x;
        pending &= pending - 1;
        aim = local_.target_of(__ldg(static_cast<const Word*>(args_.keys) + row));
        is_busy = true;
      }
      if (!is_busy) continue;
      atomicOr(reinterpret_cast<u32*>(marks()) + (aim.way.bucket / 4), aim.way.mark_in_word());
      if (aim.way.advance(local_.memory)) {
        is_busy = !try_bucket(aim, row, visit);
        if (!is_busy && aim.way.steps > tables::short_probe)
          atomic::raise(&args_.memory.stripes->longest_probe, aim.way.steps);
      } else {
        visit(row, nowhere, false);
        is_busy = false;
      }
    }
  }

  template <class Visit>
  __device__ __forceinline__ bool try_bucket(const typename table_type::target& aim, u32 row, Visit visit) const {
    u32 place = aim.way.bucket;
    Word seen = atomicCAS(tags() + place, tables::empty_tag, aim.tag);
    const auto is_placed = [&] { return seen == tables::empty_tag || seen == aim.tag; };
#pragma unroll
    for (u32 index = 1; index < bucket_slots; ++index) {
      if (!is_placed()) seen = atomicCAS(tags() + (place += all_buckets()), tables::empty_tag, aim.tag);
    }
    if (is_placed()) visit(row, place, seen == tables::empty_tag);
    return is_placed();
  }

  /// Makes the row the slot's owner, unless that has a better one.
  __device__ __forceinline__ void contend(u32 row, u32 place) {
    u32 owner = atomicCAS(owners() + place, 0, row + 1);
    if (owner == 0) return;
    has_lost_ |= args_.rule == on_match::apply;
    if (!args_.is_ordered || owner >= contested) return;
    if (!args_.has_numbers && __ldg(&args_.state->has_numbers) == 0) {
      if constexpr (has_value) {
        if (value_at<Value>(args_, row) == value_at<Value>(args_, owner - 1)) return;
      }
      atomicOr(owners() + place, contested);
      has_lost_ = true;
      return;
    }
    const u32 priority = priority_of(args_, args_.numbers[row]);
#pragma unroll 1
    for (u32 beaten = 0; owner != beaten && priority > priority_of(args_, args_.numbers[owner - 1]);) {
      beaten = owner;
      owner = atomicCAS(owners() + place, beaten, row + 1);
    }
  }

  const fill_args& args_;
  /// The segment as a table of its own, for the ways of keys.
  table_type local_;
  u32 inserted_ = 0;
  /// Whether `finish` has work for some row of this thread.
  bool has_lost_ = false;
};

template <class Word, class Value>
__global__ void __launch_bounds__(fill_threads, 3) fill_segments(const __grid_constant__ fill_args args) {
  const row_segment rows = piece_of(args, blockIdx.x);
  prefetch_rows(args.keys, sizeof(Word), rows, threadIdx.x);
  segment_filler<Word, Value> filler(args);
  // A key that has left its segment cannot be found on chip.
  const bool may_fit =
      rows.end - rows.begin <= u64{most_block_rows} << args.shift &&
      (args.is_blank || atomic::read(&args.memory.stripes->longest_probe) < args.memory.segment_buckets);
  filler.clear();
  if (may_fit && !args.is_blank) filler.load();
  const bool fits = may_fit && filler.insert();
  if (!fits) {
    if (threadIdx.x == 0) args.deferred[atomicAdd(&args.state->deferred_count, 1)] = blockIdx.x;
    if (!args.is_blank) return;
    filler.clear();
  }
  filler.store();
  if (fits) filler.finish();
}

}  // namespace

void launch_fill(const queue& on, u32 key_bytes, u32 value_bytes, const fill_args& args) {
  visit_fill_types(key_bytes, value_bytes, [&]<class Word, class Value>(Word /*key*/, Value /*value*/) {
    const u32 shared_bytes = segment_filler<Word, Value>::shared_bytes(args.memory.segment_buckets);
    launch(on, fill_segments<Word, Value>, {i64{1} << args.memory.segment_bits, fill_threads, shared_bytes}, args);
  });
}

}  // namespace warpkey::detail::cuda
