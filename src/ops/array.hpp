// The public arrays, as operators use them.
#pragma once

#include <initializer_list>

#include "core/column_ref.hpp"
#include "keys/key_order.hpp"
#include "warpkey/array.hpp"
#include "warpkey/column.hpp"

namespace warpkey::detail {

/// Elements that are not numbers read as unsigned words where their size and address allow, and else as bytes.
column_ref ref_of(const input_array& values);

/// Throws `type_error` for elements that are not numbers.
void require_numbers(named_array array);

/// Numbers as a column. Those of 128 bits become decimals, which keeps their equality.
column_view view_of(const input_array& values);

/// Checks an array of `size` 32- or 64-bit integers, or of more if `may_be_longer`.
index_output checked_indices(const context& ctx, const char* name, const output_array& array, i64 size,
                             bool may_be_longer);

/// An input and the output that takes its elements.
struct array_flow {
  named_array input;
  named_array output;
};

/// Checks that all have `size` elements (outputs at least that if `may_be_longer`), that each flow keeps its type, and
/// that an output overlaps nothing but, exactly, its own input.
void check_flows(const context& ctx, std::initializer_list<array_flow> flows, i64 size, bool may_be_longer);

}  // namespace warpkey::detail
