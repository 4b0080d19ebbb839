#pragma once

#include <utility>
#include <vector>

#include "core/portable.hpp"

namespace warpkey::detail::cpu {

/// Turns each thread's row of `pieces` counts into where it writes each piece. Returns where the pieces start, and end.
inline std::vector<u32> counts_to_cursors(std::vector<u32>& counts, u32 pieces) {
  std::vector<u32> starts(pieces + 1);
  for (u32 piece = 0, next = 0; piece < pieces; starts[++piece] = next) {
    for (std::size_t at = piece; at < counts.size(); at += pieces) next += std::exchange(counts[at], next);
  }
  return starts;
}

/// For a scatter: the processor's own prefetching follows far fewer streams than there are pieces.
inline void prefetch_next_line(const void* written) { __builtin_prefetch(static_cast<const u8*>(written) + 64, 1); }

}  // namespace warpkey::detail::cpu
