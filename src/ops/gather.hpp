#pragma once

#include <string>

#include "core/backend.hpp"
#include "warpkey/table.hpp"

namespace warpkey::detail {

struct picked_texts;

/// Row numbers that are known to be in range.
struct row_list {
  column_ref indices;
  i64 count;
  /// Some may be null or -1.
  bool has_gaps = false;

  static row_list all(i64 rows) { return {column_ref::row_numbers(), rows}; }

  static row_list of(const column_view& indices) {
    return {ref_of(indices), indices.size, indices.validity != nullptr};
  }

  static row_list of_words(const buffer& words, i64 count, u32 width = 8, bool has_gaps = false) {
    return {column_ref::array(words.data(), width, value_kind::signed_integer), count, has_gaps};
  }
};

/// Whether it holds numbers of up to 8 bytes, without nulls.
bool is_word_array(const column_view& values);

inline bool is_one_array(const table_view& input) {
  return input.columns().size() == 1 && is_word_array(input.columns().front().values);
}

/// `picked` may hold the values already, or the cells of strings.
column gather(backend& device, const column_view& values, const row_list& rows, buffer picked = {});
table gather(backend& device, const table_view& input, const row_list& rows);

std::unique_ptr<column> copy_dictionary(backend& device, const column_view& values);

/// Without their validity. Returns the result's type, which is the large form of `type` where it has to be.
data_type gather_strings(backend& device, const picked_texts& texts, i64 count, const data_type& type,
                         column_buffers& result);

/// For values of a fixed size, without their validity.
void gather_into(backend& device, const column_ref& source, const row_list& rows, void* output);

/// Empty where no picked row can be null.
buffer gather_validity(backend& device, const column_ref& source, const row_list& rows);

/// Throws `invalid_argument`, naming `what`, unless every valid index is in [0, rows).
void require_in_range(backend& device, const column_view& indices, i64 rows, const std::string& what);

}  // namespace warpkey::detail
