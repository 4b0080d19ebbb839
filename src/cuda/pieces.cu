#include "cuda/listed_table.cuh"
#include "cuda/pieces.hpp"
#include "cuda/prefetch.cuh"

namespace warpkey::detail::cuda {
namespace {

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
  if (begin >= end) return;
  const row_segment rows{begin, min(end, begin + TileRows)};
  prefetch_rows(args.keys, sizeof(Word), rows, lane());
  for (int number = 0; number < args.program.operand_count; ++number) {
    prefetch_rows(args.program.operands[number].data, args.program.operands[number].stride, rows, lane());
  }
}

template <class Word, bool AnyProgram>
__global__ void __launch_bounds__(piece_threads, piece_blocks_per_processor)
    aggregate_pieces(const __grid_constant__ pieces_args args) {
  constexpr int items = sizeof(Word) == 16 || AnyProgram ? 4 : 8;
  constexpr u32 tile_rows = items * piece_threads;
  constexpr u32 warp_rows = items * warp_size;
  const u32 warp_offset = uniform(threadIdx.x / warp_size) * warp_rows;
  __shared__ u32 groups;
  listed_table<Word, items> table(args.table, args.hash, args.program, &groups);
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
    for (u32 first = rows.begin + warp_offset; fits && first < rows.end; first += tile_rows) {
      if (first + tile_rows < rows.end) prefetch_tile<Word, warp_rows>(args, first + tile_rows, rows.end);
      const auto own = tile<items, warp_size>::within(first + lane(), rows.end);
      Word keys[items] = {};
      column_ref{.data = static_cast<const u8*>(args.keys)}.load_packed<Word>(own, keys);
      fits = table.template add_keys<false>(keys, own.all(), 0);
      update_states<AnyProgram>(args.program, own, table);
    }
    prefetch_tile<Word, warp_rows>(args, next.begin + warp_offset, next.end);
    if (!table.finish(fits, args.output)) defer(args, rows);
  }
  if (threadIdx.x == 0) report_if_last(args.output.status, args.output.signal);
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
      static_cast<std::size_t>(args.table.slots * listed_slot_bytes(word_bytes, args.program.word_count));
  launch(on, kernel, {blocks, piece_threads, shared_bytes}, args);
}

}  // namespace warpkey::detail::cuda
