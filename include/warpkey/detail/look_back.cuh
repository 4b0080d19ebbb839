// Merrill and Garland's decoupled look-back, which makes a scan a single pass.
//
// Each block posts its own total, then combines those of the blocks before it until it meets one that has posted a
// running total. That relies on blocks starting in order.
#pragma once

#include "warpkey/detail/post.cuh"

namespace warpkey::detail::arrays {

/// The cleared words on which blocks post their totals. A lone block needs none.
template <class T>
class totals_board : public temporary {
 public:
  totals_board(const context& ctx, i64 blocks) : temporary(ctx, blocks > 1 ? blocks * words_in<T> * sizeof(u64) : 0) {
    clear(ctx);
  }
};

/// Called by one whole warp of each block. Returns the combination of all earlier totals; in the first block, nothing.
template <class T, class Operator>
__device__ __forceinline__ slot<T> look_back(u64* board, const slot<T>& total, const Operator& op) {
  constexpr u32 own_tag = 1;
  constexpr u32 running_tag = 2;
  const i64 block = blockIdx.x;
  u64* const own_words = board + (block * words_in<T>);
  const bool posts = lane() == 0 && blockIdx.x + 1 < gridDim.x;
  if (posts) post(own_words, total, block == 0 ? running_tag : own_tag);
  slot<T> before;
  if (block == 0) return before;

#pragma unroll 1
  for (i64 window_end = block;; window_end -= warp_size) {
    const i64 other = window_end - warp_size + lane();
    slot<T> value;
    u32 tag = other < 0 ? own_tag : 0;
    u32 running = 0;
    u32 missing = 0;
    // Only the lanes after the last running total matter, which holds once its bit is above every missing one.
    do {
      if (tag == 0) tag = read_post(board + (other * words_in<T>), value);
      running = __ballot_sync(all_lanes, tag == running_tag);
      missing = __ballot_sync(all_lanes, tag == 0);
    } while (missing > running);
    const int first = running == 0 ? 0 : warp_size - 1 - __clz(static_cast<int>(running));
    const slot<T> window = warp_reduce(from_lane(value, first + lane()), warp_size - first, op);
    before = window_end == block ? window : slot<T>(op(window.value, before.value));
    if (running != 0) break;
  }
  if (posts) post(own_words, slot<T>(op(before.value, total.value)), running_tag);
  return before;
}

/// Called by a whole block, whose first `warps` warps have totals, held by their lanes `holder`. Returns the
/// combination of the totals of all earlier warps in the grid; in the very first warp, nothing.
template <int Warps, class T, class Operator>
__device__ __forceinline__ slot<T> before_this_warp(u64* board, const slot<T>& total, int holder, int warps,
                                                    const Operator& op) {
  __shared__ shared_slots<T, Warps> exchange;
  if (lane() == holder) exchange[warp_in_block()] = total;
  __syncthreads();
  if (warp_in_block() == 0) {
    const slot<T> running = warp_scan(lane() < warps ? exchange[lane()] : slot<T>(), warps, op);
    const slot<T> before_block = look_back(board, from_lane(running, warps - 1), op);
    slot<T> before = from_lane(running, lane() - 1);
    if (lane() == 0) {
      before = before_block;
    } else if (lane() < warps && blockIdx.x > 0) {
      before = slot<T>(op(before_block.value, before.value));
    }
    if (lane() < Warps) exchange[lane()] = before;
  }
  __syncthreads();
  return exchange[warp_in_block()];
}

}  // namespace warpkey::detail::arrays
