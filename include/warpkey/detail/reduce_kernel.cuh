// A reduction in one launch: warps fold segments, and the last block combines the states that all blocks post.
// Which thread takes which element depends on the length and the device alone, so results repeat bit for bit.
#pragma once

#include "warpkey/detail/launch.cuh"
#include "warpkey/detail/post.cuh"
#include "warpkey/detail/segment.cuh"

namespace warpkey::detail::arrays {

template <class Reducer>
struct reduce_job {
  const u8* values;
  i64 size;
  int width;
  /// Elements per segment.
  int length;
  Reducer reducer;
  /// Zero between launches. The first word is the complement of a position past which a search need not read; the
  /// blocks' posts follow.
  u64* board;
  outlet<typename Reducer::result> out;
};

/// Returns in the first warp the combination of the states of the block's first `threads` threads.
template <int Warps, class State, class Reducer>
__device__ __forceinline__ slot<State> block_reduce(slot<State> state, int threads, const Reducer& reducer) {
  __shared__ shared_slots<State, Warps> warp_states;
  state = warp_reduce(state, piece_length(threads - (warp_in_block() * warp_size), warp_size), reducer);
  if (lane() == 0) warp_states[warp_in_block()] = state;
  __syncthreads();
  if (warp_in_block() != 0) return state;
  return warp_reduce(warp_states[lane() % Warps], static_cast<int>(piece_count(threads, warp_size)), reducer);
}

/// Folds this lane's share of a segment, of which it has at least one element.
template <class Reducer>
__device__ __forceinline__ typename Reducer::state fold_segment(const reduce_job<Reducer>& job, const u8* segment,
                                                                int count, i64 first) {
  using element = typename Reducer::element;
  if constexpr (sizeof(element) <= 2) {
    // One by one, narrow elements would take too many reads.
    constexpr int per_vector = vector_bytes / sizeof(element);
    const auto fold_vector = [&](int at) {
      element items[per_vector];
      const uint4 vector = read_vector(segment + (at * vector_bytes));
      memcpy(items, &vector, sizeof vector);
      return job.reducer.fold(strand<1>{items, per_vector, first + (at * per_vector)});
    };
    if (count == job.length) {
      auto state = fold_vector(lane());
#pragma unroll
      for (int round = 1; round < usual_lane_bytes / vector_bytes; ++round) {
        state = job.reducer(state, fold_vector((round * warp_size) + lane()));
      }
      return state;
    }
  }
  return job.reducer.fold(
      strand<warp_size>{segment + (lane() * job.width), (count - lane() + warp_size - 1) / warp_size, first + lane()});
}

/// Folds this warp's share of the segments.
template <class Reducer>
__device__ __forceinline__ slot<typename Reducer::state> fold_segments(const reduce_job<Reducer>& job, u8* room,
                                                                       i64 start, i64 step) {
  slot<typename Reducer::state> state;
#pragma unroll 1
  for (i64 first = start; first < job.size; first += step) {
    const int count = piece_length(job.size - first, job.length);
    const u8* segment = request_segment(room, job.values + (first * job.width), count * job.width);
    u64 found = ~0ULL;
    if constexpr (Reducer::is_search) {
      if (first != start) found = ~*static_cast<volatile u64*>(job.board);
    }
    await_segment();
    if (lane() < count) {
      const auto folded = fold_segment(job, segment, count, first);
      state.value = first == start ? folded : job.reducer(state.value, folded);
    }
    __syncwarp();
    if constexpr (Reducer::is_search) {
      const bool succeeds = lane() < count && state.value < job.size;
      if (__any_sync(all_lanes, succeeds || found < static_cast<u64>(first) + step)) {
        // Later segments lie past any match in this one, so its start serves as the position.
        if (__any_sync(all_lanes, succeeds) && lane() == 0 && job.size > step) {
          atomicMax(job.board, ~static_cast<u64>(first));
          // The last block clears the word once it has this block's post.
          __threadfence();
        }
        break;
      }
    }
  }
  return state;
}

template <class Reducer>
__global__ void __launch_bounds__(segments<typename Reducer::element>::threads)
    reduce_kernel(const __grid_constant__ reduce_job<Reducer> job) {
  using state_type = typename Reducer::state;
  using layout = segments<typename Reducer::element>;
  __shared__ layout rooms;
  if (job.size == 0) {
    if (threadIdx.x == 0) job.out.put(job.reducer.finish(nullptr));
    return;
  }
  const i64 block_length = i64{layout::warps} * job.length;
  const i64 block_start = blockIdx.x * block_length;
  slot<state_type> state = fold_segments(
      job, rooms.of_this_warp(), block_start + (uniform(warp_in_block()) * job.length), gridDim.x * block_length);

  // Only the array's last segment is short, so the threads that have a state come first.
  const int in_first_round = piece_length(job.size - block_start, static_cast<int>(block_length));
  int threads = (in_first_round / job.length * warp_size) + ::min(in_first_round % job.length, warp_size);
  const auto words_of_block = [&](u32 block) { return job.board + 1 + (block * words_in<state_type>); };
#pragma unroll 1
  for (bool is_final = gridDim.x == 1;; is_final = true) {
    state = block_reduce<layout::warps>(state, threads, job.reducer);
    if (is_final) break;
    if (threadIdx.x == 0) post(words_of_block(blockIdx.x), state, 1);
    if (blockIdx.x + 1 < gridDim.x) return;
    threads = ::min(static_cast<int>(gridDim.x), layout::threads);
#pragma unroll 1
    for (u32 block = threadIdx.x; block < gridDim.x; block += layout::threads) {
      const state_type other = take_post<state_type>(words_of_block(block));
      state.value = block == threadIdx.x ? other : job.reducer(state.value, other);
    }
    __syncthreads();
    if (Reducer::is_search && threadIdx.x == 0) *job.board = 0;
  }
  if (threadIdx.x == 0) job.out.put(job.reducer.finish(&state.value));
}

template <class Reducer>
void reduce_on_gpu(const context& ctx, input_array values, const Reducer& reducer, const destination& to) {
  using layout = segments<typename Reducer::element>;
  // Processors differ in how fast they read, which several waves of blocks even out. A search must read in order.
  constexpr i64 blocks_per_processor = !Reducer::is_search && words_in<typename Reducer::state> <= 2 ? 24 : 4;
  const int width = static_cast<int>(values.width);
  const int length = segment_length(width);
  const i64 most_blocks = blocks_per_processor * processor_count(ctx);
  const i64 needed = values.size == 0 ? 1 : piece_count(values.size, layout::warps * length);
  const i64 blocks = needed < most_blocks ? needed : most_blocks;

  const std::size_t bytes = blocks == 1 ? 0 : (1 + (blocks * words_in<typename Reducer::state>)) * sizeof(u64);
  void* const kept = bytes != 0 && bytes <= stream_scratch_bytes ? stream_scratch(ctx) : nullptr;
  const temporary fresh(ctx, kept == nullptr ? bytes : 0);
  fresh.clear(ctx);
  u64* const board = kept != nullptr ? static_cast<u64*>(kept) : fresh.as<u64>();

  const outlet<typename Reducer::result> out(ctx, to);
  launch(ctx, reduce_kernel<Reducer>, blocks, layout::threads,
         {static_cast<const u8*>(values.data), values.size, width, length, reducer, board, out});
  out.await(ctx);
}

}  // namespace warpkey::detail::arrays
