// A scan in one pass. Each lane scans consecutive elements of its warp's segment, in place in shared memory.
#pragma once

#include "warpkey/detail/launch.cuh"
#include "warpkey/detail/look_back.cuh"
#include "warpkey/detail/scanner.hpp"
#include "warpkey/detail/segment.cuh"

namespace warpkey::detail::arrays {

/// Lanes that start an odd number of words or elements apart use different banks.
constexpr int elements_per_lane(int width) {
  const int per_word = width < 4 ? 4 / width : 1;
  const int words = segment_length(width) / warp_size / per_word;
  return (words % 2 == 0 ? words - 1 : words) * per_word;
}

template <class T>
using scan_segments = segments<T, elements_per_lane(sizeof(T)) * warp_size>;

template <class T, class Operator>
struct scan_arguments {
  const T* values;
  T* output;
  i64 size;
  scanner<T, Operator> steps;
  u64* board;
};

template <class T, class Operator>
__global__ void __launch_bounds__(scan_segments<T>::threads)
    scan_kernel(const __grid_constant__ scan_arguments<T, Operator> job) {
  using layout = scan_segments<T>;
  constexpr int per_lane = layout::length / warp_size;
  __shared__ layout rooms;
  const i64 block_start = i64{blockIdx.x} * layout::warps * layout::length;
  const i64 first = block_start + (uniform(warp_in_block()) * layout::length);
  const int count = piece_length(job.size - first, layout::length);
  T* const segment = reinterpret_cast<T*>(request_segment(rooms.of_this_warp(), job.values + first, count * sizeof(T)));
  await_segment();

  T* const own = segment + (lane() * per_lane);
  const int own_count = piece_length(count - (lane() * per_lane), per_lane);
  const bool is_start = first == 0 && lane() == 0;
  const int lanes = (count + per_lane - 1) / per_lane;
  const int warps =
      (piece_length(job.size - block_start, layout::warps * layout::length) + layout::length - 1) / layout::length;
  slot<T> running;
  if (own_count > 0) running.value = job.steps.total(own, own_count, is_start);
  running = warp_scan(running, lanes, job.steps);
  const slot<T> before_warp = before_this_warp<layout::warps>(job.board, running, lanes - 1, warps, job.steps);

  slot<T> before = from_lane(running, lane() - 1);
  if (own_count > 0) {
    if (first > 0) before.value = lane() == 0 ? before_warp.value : job.steps(before_warp.value, before.value);
    job.steps.scan(own, own, own_count, before, is_start);
  }
  __syncwarp();
  store_segment(job.output + first, segment, count * sizeof(T));
}

template <class T, class Operator>
void scan_on_gpu(const context& ctx, const T* values, T* output, i64 size, const scanner<T, Operator>& steps) {
  using layout = scan_segments<T>;
  const i64 blocks = piece_count(size, layout::warps * layout::length);
  const totals_board<T> board(ctx, blocks);
  launch(ctx, scan_kernel<T, Operator>, blocks, layout::threads,
         {values, output, size, steps, board.template as<u64>()});
}

}  // namespace warpkey::detail::arrays
