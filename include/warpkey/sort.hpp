// Sorting arrays. All of it is stable, and takes up to 2^31 - 1 elements.
//
// Keys are numbers. NaNs are equal and above infinity, -0.0 equals 0.0, and every key keeps its own bits.
// An output may be its own input; any other overlap is an error.
#pragma once

#include <cstdint>

#include "warpkey/array.hpp"

namespace warpkey {

enum class direction : std::uint8_t { ascending, descending };

void sort(context& ctx, output_array keys, direction order = direction::ascending);
void sort(context& ctx, input_array keys, output_array sorted_keys, direction order = direction::ascending);

/// Values are of any trivially copyable type.
void sort_pairs(context& ctx, output_array keys, output_array values, direction order = direction::ascending);
void sort_pairs(context& ctx, input_array keys, input_array values, output_array sorted_keys,
                output_array sorted_values, direction order = direction::ascending);

/// Writes where each sorted key came from. `indices` are 32- or 64-bit integers.
void argsort(context& ctx, input_array keys, output_array indices, direction order = direction::ascending);

/// The start of the sorted order, by default the largest keys: as many as `top_keys` holds, which may be no more than
/// there are. `indices`, unless empty, gets where they came from. Outputs may not overlap the input.
void top_k(context& ctx, input_array keys, output_array top_keys, output_array indices = {},
           direction order = direction::descending);

}  // namespace warpkey
