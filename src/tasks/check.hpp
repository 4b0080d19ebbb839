// Tasks that flag malformed input, before anything reads through it.
#pragma once

#include "tasks/gather.hpp"

namespace warpkey::detail {

/// Flags an index outside [0, rows).
struct check_indices {
  column_ref indices;
  i64 rows;
  u64* flag = nullptr;

  WK_PORTABLE void operator()(i64 item) const {
    if (indices.is_valid(item) && indices.word(item) >= static_cast<u64>(rows)) raise_flag(flag);
  }
};

/// Flags a string or a list that does not lie within its buffer.
struct check_ranges {
  column_ref values;
  /// The most that an offset may be, or the number of buffers that views may name.
  i64 limit;
  /// Of those buffers. Null where they are unknown.
  const i64* sizes;
  row_picks picks;
  u64* flag = nullptr;

  WK_PORTABLE void operator()(i64 item) const {
    const i64 row = picks[item];
    if (row < 0) return;
    if (values.form != layout::views) return check_offsets(row, row + 1);
    if (values.is_valid(row) && !is_view_within(values.data + (row * values.stride))) raise_flag(flag);
  }

  [[nodiscard]] bool try_range(i64 begin, i64 end) const {
    if (values.form == layout::views || picks.indices.form != layout::row_numbers) return false;
    check_offsets(begin, end);
    return true;
  }

 private:
  WK_PORTABLE void check_offsets(i64 begin, i64 end) const {
    if (!(values.form == layout::offsets32 ? rise<i32>(begin, end) : rise<i64>(begin, end))) raise_flag(flag);
  }

  template <class Offset>
  [[nodiscard]] WK_PORTABLE bool rise(i64 begin, i64 end) const {
    const auto offset = [&](i64 row) { return load<Offset>(values.index + (row * sizeof(Offset))); };
    int falls = 0;
    for (i64 row = begin; row < end; ++row) falls |= offset(row + 1) < offset(row);
    return falls == 0 && offset(begin) >= 0 && offset(end) <= limit;
  }

  [[nodiscard]] WK_PORTABLE bool is_view_within(const u8* view) const {
    const i64 size = load<i32>(view);
    if (size <= longest_inline_view) return size >= 0;
    const i64 buffer = load<i32>(view + 8);
    const i64 start = load<i32>(view + 12);
    return buffer >= 0 && buffer < limit && start >= 0 &&
           (sizes == nullptr || start + size <= load<i64>(sizes + buffer));
  }
};

}  // namespace warpkey::detail
