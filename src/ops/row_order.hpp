// The stable order of rows by any columns.
#pragma once

#include <span>

#include "core/backend.hpp"
#include "keys/key_order.hpp"

namespace warpkey::detail {

/// Throws `limit_error` past the rows that can be sorted.
void require_sortable(i64 rows);

/// Whether the column can be a `sort_job`'s words as it is, nulls aside. For floats it reads them all.
bool sorts_as_words(backend& device, const column_ref& keys, i64 rows);

/// Where the rows that are not null ended up.
struct sorted_span {
  i64 first;
  i64 count;
};

/// Sorts one row or more by a column that `sorts_as_words`. The job names only the values and the outputs, which with
/// nulls may not be the inputs.
sorted_span sort_as_words(backend& device, const column_ref& keys, i64 rows, sort_job job);

/// Writes the numbers of the first `limit` rows, which is at most `rows`. The columns carry their own directions.
void write_row_order(backend& device, std::span<const column_ref> columns, i64 rows, i64 limit, index_output output);

}  // namespace warpkey::detail
