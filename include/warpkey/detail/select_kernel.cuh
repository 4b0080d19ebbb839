// A stable selection in one pass. Each warp closes the gaps in its segment, learns where that goes, and copies it out.
//
// It works in place, since a block writes only once all earlier blocks have posted a count, and so have read their
// input. The element just before a segment can be overwritten until then only by itself.
#pragma once

#include <type_traits>

#include "warpkey/detail/launch.cuh"
#include "warpkey/detail/look_back.cuh"
#include "warpkey/detail/operators.hpp"
#include "warpkey/detail/segment.cuh"
#include "warpkey/detail/selection.hpp"

namespace warpkey::detail::arrays {

template <class T, class Selector>
struct select_job {
  selection<T> arrays;
  Selector selector;
  u64* board;
  outlet<results<i64>> out;
};

/// A bit for each element of a segment that one lane handles.
template <class T>
using lane_bits = std::conditional_t<(segments<T>::length > 32 * warp_size), __uint128_t, u32>;

/// Reads all of a lane's flags at once, while its segment is on the way.
template <class T, class Selector>
__device__ __forceinline__ lane_bits<T> decide_ahead(const Selector& selector, i64 first, int count) {
  constexpr int rounds = segments<T>::length / warp_size;
  constexpr int group = rounds < 32 ? rounds : 32;
  lane_bits<T> decided = 0;
#pragma unroll 1
  for (int start = 0; start < rounds; start += group) {
    bool flags[group];
#pragma unroll
    for (int round = 0; round < group; ++round) {
      const int at = ((start + round) * warp_size) + lane();
      // Elements past the end read the last one's flag, since a branch would hold back the loads after it.
      flags[round] = selector.keeps(nullptr, first, ::min(at, count - 1));
    }
    u32 bits = 0;
#pragma unroll
    for (int round = 0; round < group; ++round) bits |= u32{flags[round]} << round;
    decided |= lane_bits<T>{bits} << start;
  }
  return decided;
}

/// Moves the kept elements to the segment's start, and returns their number. A full segment needs no bounds checks, and
/// decides several rounds at once, which overlaps their loads.
template <bool IsFull, class T, class Selector>
__device__ __forceinline__ int compact_segment(const select_job<T, Selector>& job, T* segment, i64 first, int count,
                                               lane_bits<T> decided) {
  constexpr int rounds = IsFull && segments<T>::length % (4 * warp_size) == 0 ? 4 : 1;
  int kept = 0;
#pragma unroll 1
  for (int batch = 0; batch < count; batch += rounds * warp_size) {
    slot<T> values[rounds];
    u32 marks[rounds];
    bool keeps[rounds];
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      const int at = batch + (round * warp_size) + lane();
      keeps[round] = false;
      if (IsFull || at < count) {
        values[round].value = segment[at];
        keeps[round] = Selector::reads_flags ? (decided >> round & 1) != 0 : job.selector.keeps(segment, first, at);
      }
    }
    decided >>= rounds;
    __syncwarp();
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      marks[round] = __ballot_sync(all_lanes, keeps[round]);
      T* const place = segment + kept + __popc(marks[round] & lanes_below());
      if (keeps[round]) *place = values[round].value;
      kept += __popc(marks[round]);
    }
    if (Selector::shares_marks && job.arrays.marks != nullptr && lane() == 0) {
#pragma unroll
      for (int round = 0; round < rounds; ++round) job.arrays.marks[((first + batch) >> 5) + round] = marks[round];
    }
    __syncwarp();
  }
  return kept;
}

template <class T, class Selector>
__global__ void __launch_bounds__(segments<T>::threads)
    select_kernel(const __grid_constant__ select_job<T, Selector> job) {
  using layout = segments<T>;
  __shared__ layout rooms;
  const selection<T>& arrays = job.arrays;
  const i64 first = ((i64{blockIdx.x} * layout::warps) + uniform(warp_in_block())) * layout::length;
  const int count = piece_length(arrays.size - first, layout::length);
  u8* const room = rooms.of_this_warp();
  T* segment = reinterpret_cast<T*>(room);
  if constexpr (Selector::keeps_positions) {
    for (int at = lane(); at < count; at += warp_size) segment[at] = static_cast<T>(first) + at;
  } else {
    segment = reinterpret_cast<T*>(request_segment(room, arrays.values + first, count * sizeof(T)));
  }
  lane_bits<T> decided = 0;
  if constexpr (Selector::reads_flags) {
    if (count > 0) decided = decide_ahead<T>(job.selector, first, count);
  }
  await_segment();

  const int kept = count == layout::length ? compact_segment<true>(job, segment, first, count, decided)
                                           : compact_segment<false>(job, segment, first, count, decided);
  const slot<i64> before = before_this_warp<layout::warps>(job.board, slot<i64>(kept), 0, layout::warps, plus{});
  const i64 offset = first == 0 ? 0 : before.value;
  store_segment(arrays.kept + offset, segment, kept * sizeof(T));
  if (blockIdx.x + 1 == gridDim.x && threadIdx.x + 1 == layout::threads) {
    job.out.put({job.selector.reported_count(offset + kept)});
  }
}

template <class T, class Selector>
void select_on_gpu(const context& ctx, const selection<T>& arrays, const Selector& selector, const destination& to) {
  using layout = segments<T>;
  const i64 blocks = arrays.size == 0 ? 1 : piece_count(arrays.size, layout::warps * layout::length);
  const totals_board<i64> board(ctx, blocks);
  const outlet<results<i64>> out(ctx, to);
  launch(ctx, select_kernel<T, Selector>, blocks, layout::threads, {arrays, selector, board.as<u64>(), out});
  out.await(ctx);
}

}  // namespace warpkey::detail::arrays
