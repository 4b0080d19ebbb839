// A block spreads its piece over thousands of buckets, and then each row counts the smaller ones in its bucket.
#include "cuda/prefetch.cuh"
#include "cuda/sort_kernels.hpp"
#include "cuda/splitters.cuh"

namespace warpkey::detail::cuda {
namespace {

constexpr u32 sorting_threads = 512;
constexpr u32 bucket_bits = 12;
constexpr u32 buckets = 1U << bucket_bits;
/// Rows that follow the last and come after every other, for a comparison that reads past its bucket.
constexpr u32 sentinels = 4;

/// As many as fit, with their ties, in the 99 KB that every supported GPU gives a block.
constexpr int items_for(u32 word_bytes) { return word_bytes == 16 ? 7 : 11; }

template <class Word, bool HasTies>
class piece_sorter {
 public:
  static constexpr int items = items_for(sizeof(Word));
  static constexpr u32 capacity = items * sorting_threads;
  /// Values of up to 8 bytes later pass through the space of the codes and ties.
  static constexpr u32 row_bytes = sizeof(Word) + (HasTies ? sizeof(u32) : 0);
  static constexpr u32 shared_bytes = (capacity * (row_bytes + sizeof(u16))) + ((buckets + 4) * sizeof(u32));

  __device__ piece_sorter(const sort_pieces_args& args, u32 first, u32 count)
      : args_(args),
        job_(args.job),
        first_(first),
        count_(count),
        rows_(tile<items, sorting_threads>::within(first + threadIdx.x, first + count)) {}

  __device__ __forceinline__ void run() {
    column_ref{.data = static_cast<const u8*>(job_.words)}.load_packed<Word>(rows_, codes_);
    if (HasTies && job_.ties.form != layout::row_numbers) {
      job_.ties.load_packed<u32>(rows_, ties_);
    } else {
      each_item<items>(~0U, [&](int item) { ties_[item] = first_ + position(item); });
    }
    clear_starts();
    each_row([&](int item) { codes_[item] = job_.order.encode(codes_[item]); });
    choose_buckets_by_range();
    // Each row is compared with all of its bucket, so crowded buckets are worth another pass.
    const auto is_crowded = [&](u32 rows_per_bucket) {
      return count_buckets() > rows_per_bucket * count_ && count_ >= sorting_threads;
    };
    if (is_crowded(12)) {
      split_buckets_of_one_code();
      if (is_crowded(48)) {
        choose_buckets_by_sample();
        count_buckets();
      }
    }
    each_row([&](int item) {
      const u32 bucket = places_[item] >> 16;
      places_[item] = starts()[bucket] + (places_[item] & 0xffff);
      stage(places_[item], item);
      staged_buckets()[places_[item]] = bucket;
    });
    if (threadIdx.x < sentinels) {
      staged_codes()[count_ + threadIdx.x] = ~Word{0};
      if constexpr (HasTies) staged_ties()[count_ + threadIdx.x] = ~0U;
    }
    __syncthreads();
    write_rows();
  }

 private:
  __device__ __forceinline__ static Word* staged_codes() { return dynamic_shared<Word>(); }

  __device__ __forceinline__ static u32* staged_ties() { return reinterpret_cast<u32*>(staged_codes() + capacity); }

  __device__ __forceinline__ static u16* staged_buckets() {
    return reinterpret_cast<u16*>(dynamic_shared<u8>() + (capacity * row_bytes));
  }

  __device__ __forceinline__ static u32* starts() { return reinterpret_cast<u32*>(staged_buckets() + capacity); }

  __device__ __forceinline__ static u32 position(int item) { return threadIdx.x + (item * sorting_threads); }

  /// Without ties of their own, equal codes go by where they are.
  __device__ __forceinline__ static u32 staged_tie(u32 at) { return HasTies ? staged_ties()[at] : at; }

  [[nodiscard]] __device__ __forceinline__ u32 own_tie(int item) const {
    return HasTies ? ties_[item] : position(item);
  }

  /// Pieces are often half full, so the whole block skips the items that nobody has.
  template <class Visit>
  __device__ __forceinline__ void each_row(Visit visit) const {
#pragma unroll
    for (int item = 0; item < items; ++item) {
      if (item * sorting_threads >= count_) break;
      if (position(item) < count_) visit(item);
    }
  }

  __device__ __forceinline__ void stage(u32 at, int item) const {
    staged_codes()[at] = codes_[item];
    if constexpr (HasTies) staged_ties()[at] = ties_[item];
  }

  __device__ __forceinline__ static void clear_starts() {
    auto* quads = reinterpret_cast<uint4*>(starts());
    quads[threadIdx.x] = quads[sorting_threads + threadIdx.x] = {};
    __syncthreads();
  }

  /// How many of the staged rows `begin`, `begin + step` ... come before this code and tie.
  /// It reads on past `end` to fill a stride, so those rows must come after.
  __device__ __forceinline__ static u32 count_before(Word code, u32 tie, u32 begin, u32 end, u32 step) {
    // Needless reads of wider codes cost more than the branches that they save.
    constexpr u32 stride_rows = sizeof(Word) == 4 ? sentinels : 1;
    u32 before = 0;
    u32 first = begin;
#pragma unroll 1
    do {
#pragma unroll
      for (u32 at = 0; at < stride_rows; ++at) {
        before += static_cast<u32>(
            comes_before(staged_codes()[first + (at * step)], staged_tie(first + (at * step)), code, tie));
      }
      first += stride_rows * step;
    } while (first < end);
    return before;
  }

  __device__ __forceinline__ void choose_buckets_by_range() {
    constexpr u32 shift = 32 - bucket_bits;
    if (args_.has_map)
      return each_row([&](int item) { places_[item] = args_.map(codes_[item]) << args_.piece_bits >> shift; });
    const code_range<Word> range = block_range(codes_, rows_.all(), staged_codes());
    const auto map = linear_map::between(range.low, range.high);
    each_row([&](int item) {
      places_[item] = range.low == range.high ? position(item) % buckets : map(codes_[item]) >> shift;
    });
    if (!HasTies || range.low != range.high) return;
    const linear_map by_tie = map_of_ties();
    each_row([&](int item) { places_[item] = by_tie(ties_[item]) >> shift; });
  }

  [[nodiscard]] __device__ __forceinline__ linear_map map_of_ties() const {
    const code_range<u32> ties = block_range(ties_, rows_.all(), reinterpret_cast<u32*>(staged_buckets()));
    return linear_map::between(ties.low, ties.high);
  }

  /// Spreads the rows of each bucket that holds a single code by their ties, over as much room as it has rows.
  __device__ __forceinline__ void split_buckets_of_one_code() {
    constexpr u32 is_mixed = 1U << 31;
    const auto bounds_of = [&](int item) { return starts() + (places_[item] >> 16); };
    each_row([&](int item) {
      if ((places_[item] & 0xffff) == 0) staged_codes()[*bounds_of(item)] = codes_[item];
    });
    __syncthreads();
    u32 differs = 0;
    const bool has_ties_in_codes = !HasTies && sizeof(Word) > 4 && job_.has_ties_in_words;
    const Word key_bits = ~Word{has_ties_in_codes ? ~0U : 0};
    each_row(
        [&](int item) { differs |= u32{((staged_codes()[*bounds_of(item)] ^ codes_[item]) & key_bits) != 0} << item; });
    __syncthreads();
    each_item<items>(differs, [&](int item) { atomicOr(bounds_of(item), is_mixed); });
    const bool goes_by_ties = HasTies || has_ties_in_codes;
    if (has_ties_in_codes) each_row([&](int item) { ties_[item] = static_cast<u32>(codes_[item]); });
    const linear_map by_tie = goes_by_ties ? map_of_ties() : linear_map();
    __syncthreads();
    const u32 per_row = ~0U / count_;
    each_row([&](int item) {
      const u32* bounds = bounds_of(item);
      const u32 start = bounds[0] & ~is_mixed;
      const u32 within =
          goes_by_ties ? scale_hash(by_tie(ties_[item]), (bounds[1] & ~is_mixed) - start) : places_[item] & 0xffff;
      places_[item] = scale_hash((bounds[0] == start ? start + within : start) * per_row, buckets);
    });
    __syncthreads();
    clear_starts();
  }

  /// Splits at some of the rows themselves, which suits any distribution.
  __device__ __forceinline__ void choose_buckets_by_sample() {
    constexpr u32 samples = splitter_tree<Word>::most_leaves;
    auto* tree_codes = reinterpret_cast<Word*>(staged_buckets());
    const splitter_tree<Word> tree{tree_codes, reinterpret_cast<u32*>(tree_codes + samples), 8};
    each_row([&](int item) { stage(position(item), item); });
    clear_starts();
    const u32 step = count_ / samples;
    if (threadIdx.x < samples) {
      const u32 at = threadIdx.x * step;
      const u32 rank = count_before(staged_codes()[at], staged_tie(at), 0, samples * step, step);
      if (rank != 0) tree.set(rank, staged_codes()[at], staged_tie(at));
    }
    __syncthreads();
    tree.search(codes_, [&](int item) { return own_tie(item); }, places_);
  }

  /// Turns each bucket in `places_` into that bucket above a rank in it, and fills `starts`.
  /// Returns the sum of the squares of the buckets' sizes.
  __device__ __forceinline__ u32 count_buckets() {
    each_row([&](int item) { places_[item] = (places_[item] << 16) | atomicAdd(starts() + places_[item], 1); });
    __syncthreads();
    constexpr int own_buckets = buckets / sorting_threads;
    auto* own = reinterpret_cast<uint4*>(starts() + (threadIdx.x * own_buckets));
    const uint4 low = own[0];
    const uint4 high = own[1];
    u32 sizes[own_buckets] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    u32 total = 0;
    u32 squares = 0;
    each_item<own_buckets>(~0U, [&](int at) {
      squares += sizes[at] * sizes[at];
      total += sizes[at];
      sizes[at] = total - sizes[at];
    });
    const prefix_sum<u64> sums = block_prefix_sum((u64{squares} << 32) | total);
    const auto before = static_cast<u32>(sums.before);
    own[0] = {before, before + sizes[1], before + sizes[2], before + sizes[3]};
    own[1] = {before + sizes[4], before + sizes[5], before + sizes[6], before + sizes[7]};
    if (threadIdx.x == 0) starts()[buckets] = count_;
    __syncthreads();
    return static_cast<u32>(sums.total >> 32);
  }

  /// Threads take the staged rows in order, so that their writes are nearly contiguous.
  __device__ __forceinline__ void write_rows() {
    each_row([&](int item) {
      const u32 at = position(item);
      const Word code = staged_codes()[at];
      const u32 tie = staged_tie(at);
      const u32* bounds = starts() + staged_buckets()[at];
      const u32 rank = bounds[0] + count_before(code, tie, bounds[0], bounds[1], 1);
      const u32 target = first_ + rank;
      places_[item] |= rank << 16;
      if (job_.sorted_words != nullptr) static_cast<Word*>(job_.sorted_words)[target] = job_.order.decode(code);
      if (job_.sorted_ties.data != nullptr) job_.sorted_ties.set(target, HasTies ? tie : static_cast<u32>(code));
    });
    if (!HasTies || job_.sorted_values == nullptr) return;
    switch (job_.values.width) {
      case 8: return write_values<u64>();
      case 4: return write_values<u32>();
      case 2: return write_values<u16>();
      default: return write_values<u8>();
    }
  }

  /// `places_` holds the rank of the staged row at this position above where this item's own row was staged.
  template <class Value>
  __device__ __forceinline__ void write_values() const {
    Value values[items] = {};
    job_.values.load_packed<Value>(rows_.unhoisted(), values);
    auto* staged = dynamic_shared<Value>();
    __syncthreads();
    each_row([&](int item) { staged[opaque(places_[item]) & 0xffff] = values[item]; });
    __syncthreads();
    each_row([&](int item) {
      static_cast<Value*>(job_.sorted_values)[first_ + (opaque(places_[item]) >> 16)] = staged[position(item)];
    });
  }

  const sort_pieces_args& args_;
  const sort_job& job_;
  u32 first_;
  u32 count_;
  tile<items, sorting_threads> rows_;
  Word codes_[items] = {};
  u32 ties_[items] = {};
  u32 places_[items] = {};
};

/// Quadratic, for the piece in a hundred million that chance makes too long.
template <class Word, bool HasTies>
__device__ __forceinline__ void sort_long_piece(const sort_job& job, u32 first, u32 count) {
  const auto* words = static_cast<const Word*>(job.words);
  const auto tie_at = [&](u32 row) { return HasTies ? reinterpret_cast<const u32*>(job.ties.data)[row] : row; };
  block_for(count, [&](u32 at) {
    const u32 row = first + at;
    const Word code = job.order.encode(words[row]);
    u32 target = first;
#pragma unroll 1
    for (u32 other = first; other < first + count; ++other) {
      const Word other_code = job.order.encode(words[other]);
      target += static_cast<u32>(other_code < code || (other_code == code && tie_at(other) < tie_at(row)));
    }
    job.move_row<Word>(row, target);
  });
}

/// Asks L2 for a piece whose block will start at about the time that this one ends.
template <class Word>
__device__ __forceinline__ void prefetch_later_piece(const sort_pieces_args& args) {
  const u32 piece = blockIdx.x + args.lookahead;
  if (piece >= gridDim.x) return;
  const row_segment rows{args.starts[piece], args.starts[piece + 1]};
  prefetch_rows(args.job.words, sizeof(Word), rows, threadIdx.x);
  prefetch_rows(args.job.ties.data, sizeof(u32), rows, threadIdx.x);
}

template <class Word, bool HasTies>
__global__ void __launch_bounds__(sorting_threads, sizeof(Word) == 4 && !HasTies ? 3 : 2)
    sort_pieces(const __grid_constant__ sort_pieces_args args) {
  const auto start_of = [&](u32 piece) {
    return args.starts != nullptr ? args.starts[piece] : min(piece * args.most_rows, static_cast<u32>(args.job.rows));
  };
  const u32 first = start_of(blockIdx.x);
  const u32 count = start_of(blockIdx.x + 1) - first;
  if (args.starts != nullptr) prefetch_later_piece<Word>(args);
  if (HasTies) prefetch_rows(args.job.values.data, args.job.values.width, {first, first + count}, threadIdx.x);
  if (count > args.most_rows) return sort_long_piece<Word, HasTies>(args.job, first, count);
  if (count != 0) piece_sorter<Word, HasTies>(args, first, count).run();
}

template <class Word>
void launch_as(const queue& on, const sort_pieces_args& args) {
  const bool has_ties = args.job.needs_ties();
  const u32 shared_bytes = has_ties ? piece_sorter<Word, true>::shared_bytes : piece_sorter<Word, false>::shared_bytes;
  launch(on, has_ties ? sort_pieces<Word, true> : sort_pieces<Word, false>,
         {i64{1} << args.piece_bits, sorting_threads, shared_bytes}, args);
}

}  // namespace

u32 sort_piece_rows(u32 word_bytes) { return (items_for(word_bytes) * sorting_threads) - sentinels; }

void launch_sort_pieces(const queue& on, const sort_pieces_args& args) {
  const u32 word_bytes = args.job.word_bytes;
  (word_bytes == 4 ? launch_as<u32> : word_bytes == 8 ? launch_as<u64> : launch_as<u128>)(on, args);
}

}  // namespace warpkey::detail::cuda
