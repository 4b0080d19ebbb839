// Selections that are decided beforehand, for elements of any width.
#pragma once

#include "warpkey/detail/execution.hpp"

namespace warpkey::detail::arrays {

/// A flag for each element.
struct flags {
  const u8* data;
  /// Otherwise bytes.
  bool are_bits;
};

void copy_flagged(const context& ctx, input_array values, flags wanted, output_array kept, const destination& count);

/// Writes the positions below `size` whose bits are set, as 32- or 64-bit integers.
void list_marked(const context& ctx, const u32* marks, i64 size, output_array positions, const destination& count);

}  // namespace warpkey::detail::arrays
