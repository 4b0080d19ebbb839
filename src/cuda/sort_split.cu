#include "cuda/sort_kernels.hpp"
#include "cuda/splitters.cuh"
#include "tasks/sorting.hpp"

namespace warpkey::detail::cuda {
namespace {

constexpr int survey_threads = 1024;

template <class Word>
__global__ void __launch_bounds__(survey_threads) survey(const __grid_constant__ survey_args args) {
  constexpr int items = 4;
  constexpr u32 bins = 64;
  // Five standard deviations above the mean.
  constexpr u32 fullest_even_bin = (items * survey_threads / bins) + 40;
  __shared__ u32 counts[bins];
  __shared__ Word scratch[2 * warp_size];
  if (threadIdx.x < bins) counts[threadIdx.x] = 0;
  Word codes[items];
  each_item<items>(~0U, [&](int item) {
    const u32 row = spread_pick((item * survey_threads) + threadIdx.x, items * survey_threads, args.rows, 0);
    codes[item] = args.order.encode(load_once<Word>(static_cast<const Word*>(args.words) + row));
  });
  const code_range<Word> range = block_range(codes, ~0U, scratch);
  const auto map = linear_map::between(range.low, range.high);
  each_item<items>(~0U, [&](int item) { atomicAdd(counts + scale_hash(map(codes[item]), bins), 1); });
  __syncthreads();
  const bool is_uneven = __syncthreads_or(threadIdx.x < bins && counts[threadIdx.x] > fullest_even_bin) != 0;
  if (threadIdx.x != 0) return;
  *args.report = {range.low, range.high};
  __threadfence_system();
  *args.signal = is_uneven ? survey_args::unevenly_spread : survey_args::evenly_spread;
}

template <class Word>
__global__ void __launch_bounds__(scatter_threads, 2) classify(const __grid_constant__ classify_args args) {
  constexpr int items = scatter_items(sizeof(Word));
  constexpr u32 most_leaves = splitter_tree<Word>::most_leaves;
  __shared__ Word tree_codes[most_leaves];
  __shared__ u32 tree_ties[most_leaves];
  __shared__ u32 counts[most_leaves];
  const fine_tile own = tile_at(args.tiles, blockIdx.x, items * scatter_threads, args.rows);
  const auto rows = tile<items, scatter_threads>::within(own.rows.begin + threadIdx.x, own.rows.end);
  Word codes[items] = {};
  column_ref{.data = static_cast<const u8*>(args.words)}.load_packed<Word>(rows, codes);

  const splitter_sample& sample = args.sample;
  const u32 leaves = 1U << args.bits;
  const u32 step = sample.count >> (args.earlier_bits + args.bits);
  const u32 first = own.coarse_piece * leaves * step;
  const auto code_at = [&](u32 at) { return sample.order.encode(static_cast<const Word*>(sample.words)[at]); };
  const splitter_tree<Word> tree{tree_codes, tree_ties, args.bits};
  if (threadIdx.x < leaves) {
    counts[threadIdx.x] = 0;
    const u32 at = first + (threadIdx.x * step);
    if (threadIdx.x != 0) tree.set(threadIdx.x, code_at(at), sample.ties[at]);
  }
  rows.map(codes, [&](Word word) { return sample.order.encode(word); });

  u32 ties[items] = {};
  if (!sample.has_row_ties) {
    // A word that equals a bound of the piece came here by a tie on this side of the bound's.
    const u32 last = first + (leaves * step);
    const bool has_last = last < sample.count;
    const Word low_code = code_at(first);
    const Word high_code = code_at(has_last ? last : first);
    const u32 low_tie = first != 0 ? sample.ties[first] : 0;
    const u32 high_tie = has_last ? sample.ties[last] : ~0U;
    rows.each([&](int item) {
      const u32 low = codes[item] == low_code ? low_tie : 0;
      const u32 high = codes[item] == high_code ? high_tie : ~0U;
      ties[item] = low + scale_hash(scramble(rows.row(item) + args.earlier_bits), high - low);
    });
  } else if (args.ties.form == layout::row_numbers) {
    rows.each([&](int item) { ties[item] = rows.row(item); });
  } else {
    args.ties.load_packed<u32>(rows, ties);
  }
  __syncthreads();

  u32 digits[items];
  tree.search(codes, [&](int item) { return ties[item]; }, digits);
  rows.each([&](int item) {
    args.digits[rows.row(item)] = digits[item];
    atomicAdd(counts + digits[item], 1);
  });
  __syncthreads();
  if (threadIdx.x < leaves && counts[threadIdx.x] != 0) {
    atomicAdd(args.counts + (own.coarse_piece * leaves) + threadIdx.x, counts[threadIdx.x]);
  }
}

}  // namespace

void launch_survey(const queue& on, u32 word_bytes, const survey_args& args) {
  launch(on, word_bytes == 4 ? survey<u32> : word_bytes == 8 ? survey<u64> : survey<u128>, {1, survey_threads}, args);
}

void launch_classify(const queue& on, u32 word_bytes, i64 tiles, const classify_args& args) {
  launch(on,
         word_bytes == 4   ? classify<u32>
         : word_bytes == 8 ? classify<u64>
                           : classify<u128>,
         {tiles, scatter_threads}, args);
}

}  // namespace warpkey::detail::cuda
