#include "cuda/pieces.hpp"
#include "cuda/prefetch.cuh"
#include "cuda/shared_table.cuh"

namespace warpkey::detail::cuda {
namespace {

struct piece_progress {
  u32 groups;
  u32 output_first;
};

/// It lists the slots that it fills, so that emptying it costs by the groups and writes them out contiguously.
template <class Word, bool AnyProgram>
struct piece_table : shared_table<Word> {
  static constexpr int items = sizeof(Word) == 16 || AnyProgram ? 4 : 8;
  
  using block_tile = tile<items, piece_threads>;

  const pieces_args& args;
  u16* filled;
  u32 item_slots[items] = {};
  u32 placed = 0;

  __device__ explicit piece_table(const pieces_args& args)
      : shared_table<Word>(args.table, args.hash),
        args(args),
        filled(reinterpret_cast<u16*>(this->states + (args.table.slots * args.program.word_count))) {}

  /// False where some key found no slot.
  __device__ __forceinline__ bool add_rows(const block_tile& rows, u32* groups) {
    Word keys[items] = {};
    column_ref{.data = static_cast<const u8*>(args.keys)}.load_packed<Word>(rows, keys);
    const placement found = this->place(keys, rows.all(), 0, item_slots);
    placed = rows.all() & ~found.missed;
    list_filled(found.added, groups);
    update_states<AnyProgram>(args.program, rows, *this);
    return found.missed == 0;
  }

  template <bool Unrolls, class Update>
  __device__ __forceinline__ void each(int word, u32 mask, Update how) const {
    this->template update<Unrolls>(word, item_slots, mask & placed, how);
  }

/// Empties the table, writing its groups from `first` on unless that is `no_slot`.
  __device__ __forceinline__ void drain(u32 groups, u32 first) const {
    const group_output& output = args.output;
    const auto drain_array = [&](auto* array, auto empty, auto* target) {
      const bool writes = first != no_slot && target != nullptr;
#pragma unroll 4
      for (u32 group = threadIdx.x; group < groups; group += piece_threads) {
        const u32 slot = filled[group];
        if (writes) target[first + group] = array[slot];
        array[slot] = empty;
      }
    };
    drain_array(this->keys, empty_key<Word>(), static_cast<Word*>(output.keys));
    for (int word = 0; word < args.program.word_count; ++word) {
      drain_array(this->words(0)[word], args.program.identities[word], output.words[word]);
    }
  }

 private:
  __device__ __forceinline__ void list_filled(u32 added, u32* groups) const {
    if (!__any_sync(all_lanes, added != 0)) return;
    const u32 through_lane = warp_inclusive_sum<u32>(__popc(added));
    u32 next = lane() == warp_size - 1 ? atomicAdd(groups, through_lane) : 0;
    next = __shfl_sync(all_lanes, next, warp_size - 1) + through_lane - __popc(added);
each_item<items>(added, [&](int item) { filled[next++] = item_slots[item]; });
}
};

__device__ void defer(const pieces_args& args, row_segment rows) {
  if (threadIdx.x >= warp_size) return;
  step_status* status = args.output.status;
  const auto segments = static_cast<u32>(divide_up(rows.end - rows.begin, deferred_segment_rows));
  u32 first = 0;
  if (lane() == 0) {
    atomicAdd(&status->deferred_pieces, 1);
    atomicAdd(&status->deferred_rows, rows.end - rows.begin);
    first = atomicAdd(&status->deferred_segments, segments);
  }
  first = __shfl_sync(all_lanes, first, 0);
  for (u32 segment = lane(); segment < segments; segment += warp_size) {
    const u32 begin = rows.begin + (segment * deferred_segment_rows);
    args.deferred[first + segment] = {begin, min(begin + deferred_segment_rows, rows.end)};
  }
}

template <class Word, u32 TileRows>
__device__ __forceinline__ void prefetch_tile(const pieces_args& args, u32 begin, u32 end) {
  if (!args.prefetch || begin >= end) return;
  const row_segment rows{begin, min(end, begin + TileRows)};
  prefetch_rows(args.keys, sizeof(Word), rows);
  for (int number = 0; number < args.program.operand_count; ++number) {
    prefetch_rows(args.program.operands[number].data, args.program.operands[number].stride, rows);
  }
}

template <class Word, bool AnyProgram>
__global__ void __launch_bounds__(piece_threads, piece_blocks_per_processor)
    aggregate_pieces(const __grid_constant__ pieces_args args) {
  using table_type = piece_table<Word, AnyProgram>;
  constexpr u32 tile_rows = table_type::items * piece_threads;
  __shared__ u32 groups;
  __shared__ piece_progress finished;
  table_type table(args);
  table.clear(args.program);
  if (threadIdx.x == 0) groups = 0;

  const auto rows_of = [&](u32 piece) {
    return piece < args.pieces ? row_segment{args.starts[piece], args.starts[piece + 1]} : row_segment{};
  };
  row_segment next = rows_of(blockIdx.x);
  for (u32 piece = blockIdx.x; piece < args.pieces; piece += gridDim.x) {
    const row_segment rows = next;
    next = rows_of(piece + gridDim.x);
    __syncthreads();
    bool fits = rows.end - rows.begin <= args.most_rows;
    for (u32 first = rows.begin; fits && first < rows.end; first += tile_rows) {
      if (first + tile_rows < rows.end) prefetch_tile<Word, tile_rows>(args, first + tile_rows, rows.end);
      fits =
          !warp_any(!table.add_rows(table_type::block_tile::within(first + threadIdx.x, rows.end), &groups));
    }
    prefetch_tile<Word, tile_rows>(args, next.begin, next.end);
    fits = __syncthreads_and(fits);
    if (threadIdx.x == 0) {
      const u32 first = fits ? atomicAdd(&args.output.status->groups, groups) : 0;
      finished = {groups, fits && first + groups <= args.output.capacity ? first : no_slot};
      groups = 0;
    }
    if (!fits) defer(args, rows);
    __syncthreads();
    table.drain(finished.groups, finished.output_first);
  }
  if (threadIdx.x == 0) report_if_last(args.output);
}

template <class Word>
auto kernel_for(const state_program& program) -> void (*)(pieces_args) {
  return program.is_common() ? aggregate_pieces<Word, false> : aggregate_pieces<Word, true>;
}

}  // namespace

void launch_pieces(const queue& on, u32 word_bytes, const pieces_args& args) {
  auto* kernel = (word_bytes == 4   ? kernel_for<u32>
                  : word_bytes == 8 ? kernel_for<u64>
                                    : kernel_for<u128>)(args.program);
  const i64 blocks = smaller<i64>(args.pieces, i64{piece_blocks_per_processor} * on.limits.processors);
  const auto shared_bytes =
      static_cast<std::size_t>(args.table.slots * piece_slot_bytes(word_bytes, args.program.word_count));
  launch(on, kernel, {blocks, piece_threads, shared_bytes}, args);
}

}  // namespace warpkey::detail::cuda
