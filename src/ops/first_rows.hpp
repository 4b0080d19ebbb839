#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "core/backend.hpp"
#include "keys/key_plan.hpp"
#include "tasks/task.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail {

/// Up to this many rows, a `first_row_table` is quicker than `aggregate` and an ordering.
inline constexpr i64 most_rows_for_first_row_table = 1 << 20;

/// An empty `first_row_table` and its memory.
class first_rows {
 public:
  /// `extra_words` more are zeroed for the caller, which saves it a step.
  first_rows(backend& device, i64 rows, i64 extra_words = 0) {
    if (rows > INT32_MAX) throw limit_error("cannot take " + std::to_string(rows) + " rows: the limit is 2^31 - 1");
    device.report = {.used = strategy::global, .width = key_width::wide};
    const i64 slots = (2 * rows) + 1;
    memory_ = device.allocate<u64>(slots + extra_words + divide_up(rows, 2));
    device.clear(memory_.data(), (slots + extra_words) * sizeof(u64));
    extra = memory_.data<u64>() + slots;
    table = {memory_.data<u64>(), static_cast<u32>(slots), reinterpret_cast<u32*>(extra + extra_words),
             device.overrides.constant_hash};
  }

  /// With every row of the column added.
  first_rows(backend& device, const column_ref& keys, i64 rows) : first_rows(device, rows) {
    device.run(add_keys{stored_wide_key(device, split_into_parts({&keys, 1})).key, table}, rows);
  }

  first_row_table table{};
  u64* extra;

 private:
  buffer memory_;
};

}  // namespace warpkey::detail
