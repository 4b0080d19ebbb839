#include <cooperative_groups.h>

#include "cuda/exchange.hpp"
#include "cuda/listed_table.cuh"

namespace warpkey::detail::cuda {
namespace {

constexpr int exchange_items = 4;
using warp_tile = tile<exchange_items, warp_size>;

/// Calls `visit` on this warp's tiles of [begin, end) until it returns false. Short ranges are spread over all warps.
template <class Visit>
__device__ __forceinline__ bool each_tile(u32 begin, u32 end, Visit visit) {
  const u32 warp_rows = warp_size * min((end - begin + blockDim.x - 1) / blockDim.x, exchange_items);
#pragma unroll 1
  for (u32 first = begin + (uniform(threadIdx.x / warp_size) * warp_rows); first < end;
       first += warp_rows * (blockDim.x / warp_size)) {
    if (!visit(warp_tile::within(first + lane(), min(first + warp_rows, end)))) return false;
  }
  return true;
}

/// Writes out the block's groups sorted by owner, and tells each owner where its run is.
template <class Word>
__device__ __forceinline__ void stage(const exchange_args& args, const listed_table<Word, exchange_items>& table,
                                      u32 groups, u32* cursors, u16* by_owner) {
  const auto cursor_of = [&](u32 slot) { return cursors + scale_hash(args.owner_hash(table.keys[slot]), gridDim.x); };
  block_for(groups, [&](u32 group) { atomicAdd(cursor_of(table.filled[group]), 1); });
  __syncthreads();
  const bool is_owner = threadIdx.x < gridDim.x;
  const u32 count = is_owner ? cursors[threadIdx.x] : 0;
  const u32 before = block_prefix_sum(count).before;
  const u32 first = blockIdx.x * args.block_rows;
  if (is_owner) {
    cursors[threadIdx.x] = before;
    args.runs[(threadIdx.x * gridDim.x) + blockIdx.x] = {first + before, first + before + count};
  }
  __syncthreads();
  block_for(groups, [&](u32 group) { by_owner[atomicAdd(cursor_of(table.filled[group]), 1)] = table.filled[group]; });
  __syncthreads();
  table.drain(by_owner, groups, args.staged, first);
}

/// Merges the staged states at `places` into the table's current tile.
template <class Word>
__device__ __forceinline__ void merge_states(const exchange_args& args, const listed_table<Word, exchange_items>& table,
                                             const u32 (&places)[exchange_items], u32 mask) {
  const state_program& program = args.program;
#pragma unroll 1
  for (int number = 0; number < program.state_count; ++number) {
    const state s = program.states[number];
    const auto staged = [&](int word, int item) {
      return load_coherent(args.staged.words[word] + opaque(pick(places, item)));
    };
    u64 values[exchange_items] = {};
    each_item<exchange_items>(mask, [&](int item) { values[item] = staged(s.first_word, item); });
    const u32 changed =
        mask & items_where<exchange_items>([&](int item) { return values[item] != program.identities[s.first_word]; });
    // These would otherwise each need a retry loop of their own.
    if (s.op == state_op::add_float) {
      table.template each<true>(s.first_word, changed, combining<float_sum, exchange_items>{values});
    } else if (s.op == state_op::minimum) {
      table.template each<true>(s.first_word, changed, combining<least, exchange_items>{values});
    } else if (s.op == state_op::maximum) {
      table.template each<true>(s.first_word, changed, combining<greatest, exchange_items>{values});
    } else {
      table.template each<false>(s.first_word, mask, [&](shared_memory /*memory*/, state_words target, int item) {
        const auto word_at = [&](int word) { return word == s.first_word ? pick(values, item) : staged(word, item); };
        merge_state<shared_memory>(s.op, program.ranked[s.ranked], target, read_state(s, word_at));
      });
    }
  }
}

/// Merges the runs staged for this block. `starts` gets where each begins among them, and `shifts` the way from there.
template <class Word>
__device__ __forceinline__ bool merge_staged(const exchange_args& args, listed_table<Word, exchange_items>& table,
                                             u32* starts, u32* shifts) {
  row_segment run{};
  if (threadIdx.x < gridDim.x) run = load_coherent(args.runs + (blockIdx.x * gridDim.x) + threadIdx.x);
  const prefix_sum<u32> sums = block_prefix_sum(run.end - run.begin);
  if (threadIdx.x < gridDim.x) {
    starts[threadIdx.x] = sums.before;
    shifts[threadIdx.x] = run.begin - sums.before;
  }
  __syncthreads();
  return each_tile(0, sums.total, [&](const warp_tile& entries) {
    u32 places[exchange_items] = {};
#pragma unroll 1
    for (u32 step = 1U << (31 - __clz(static_cast<int>(gridDim.x))); step != 0; step /= 2) {
      each_item<exchange_items>(~0U, [&](int item) {
        const u32 later = min(places[item] + step, gridDim.x - 1);
        if (starts[later] <= entries.row(item)) places[item] = later;
      });
    }
    Word keys[exchange_items] = {};
    entries.each([&](int item) {
      places[item] = shifts[places[item]] + entries.row(item);
      keys[item] = load_coherent(static_cast<const Word*>(args.staged.keys) + places[item]);
    });
    const bool fits = table.template add_keys<true>(keys, entries.all(), 0);
    merge_states(args, table, places, entries.all());
    return fits;
  });
}

template <class Word>
__global__ void __launch_bounds__(most_exchange_threads, 1) exchange(const __grid_constant__ exchange_args args) {
  __shared__ u32 own_groups;
  __shared__ u32 merged_groups;
  listed_table<Word, exchange_items> own(args.own_table, args.table_hash, args.program, &own_groups);
  auto* counters = reinterpret_cast<u32*>(own.filled + args.own_table.slots);
  own.clear(args.program);
  if (threadIdx.x < gridDim.x) counters[threadIdx.x] = 0;
  if (threadIdx.x == 0) own_groups = merged_groups = 0;
  if (threadIdx.x == 0 && blockIdx.x == 0) *args.output.status = {};
  __syncthreads();

  const u32 first = blockIdx.x * args.block_rows;
  bool is_in_plan = true;
  bool fits = each_tile(first, min(first + args.block_rows, args.rows), [&](const warp_tile& rows) {
    Word keys[exchange_items] = {};
    is_in_plan &= args.keys.load(rows, keys);
    const bool all_placed = own.template add_keys<true>(keys, rows.all(), threadIdx.x & (args.own_table.copies - 1));
    update_states<true>(args.program, rows, own);
    return all_placed;
  });
  __syncthreads();
  stage(args, own, own_groups, counters, reinterpret_cast<u16*>(counters + (2 * gridDim.x)));
  cooperative_groups::this_grid().sync();

  if (!is_in_plan) args.output.status->is_outside_plan = 1;
  listed_table<Word, exchange_items> merged(args.merged_table, args.table_hash, args.program, &merged_groups);
  fits &= merge_staged(args, merged, counters, counters + gridDim.x);
  fits = merged.finish(fits, args.output);
  if (threadIdx.x != 0) return;
  if (!fits) args.output.status->has_overflowed = 1;
  report_if_last(args.output.status, args.output.signal);
}

}  // namespace

void launch_exchange(const queue& on, u32 word_bytes, launch_shape shape, const exchange_args& args) {
  launch(on, word_bytes == 4 ? exchange<u32> : word_bytes == 8 ? exchange<u64> : exchange<u128>, shape, args);
}

}  // namespace warpkey::detail::cuda
