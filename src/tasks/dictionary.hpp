// Tasks that let dictionary columns be used without copying their entries for every row.
#pragma once

#include "keys/wide_key.hpp"
#include "tasks/gather.hpp"

namespace warpkey::detail {

/// Gives equal entries one code: that of whichever reaches a table of them first. Flags any repeat.
struct canonicalise_entries {
  wide_key entries;
  /// Zeroed, and more than there are entries. A slot holds a code plus one.
  u64* slots;
  u64 slot_mask;
  void* codes;
  u32 code_width;
  u64* flag = nullptr;

  WK_PORTABLE void operator()(i64 entry) const {
    i64 canonical = entry;
    for (u64 at = entries.hash(entry);; ++at) {
      const auto found = static_cast<i64>(atomic_replace(slots + (at & slot_mask), 0, entry + 1));
      if (found == 0) break;
      if (!entries.equal(entry, found - 1)) continue;
      canonical = found - 1;
      raise_flag(flag);
      break;
    }
    store_word(codes, entry, code_width, canonical);
  }
};

/// Notes where the picked strings are, in place of copying them.
struct gather_ranges {
  column_ref source;
  row_picks picks;
  byte_range* output;

  WK_PORTABLE void operator()(i64 item) const {
    const i64 row = picks[item];
    output[item] = row >= 0 && source.is_valid(row) ? source.bytes(row) : byte_range{nullptr, 0};
  }
};

}  // namespace warpkey::detail
