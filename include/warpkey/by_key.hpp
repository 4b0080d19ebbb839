// Distinct and reduction over arrays of keys that need not be sorted. Keys are numbers, and compare as in `distinct`.
#pragma once

#include <cstdint>

#include "warpkey/array.hpp"

namespace warpkey {

enum class agg : std::uint8_t;
class table;

/// Keeps each key's first pair, in input order, and returns how many there are. Values are of any trivially copyable
/// type. The outputs must be as long as the input; each may be its own input, and any other overlap is an error.
std::int64_t distinct_by_key(context& ctx, input_array keys, input_array values, output_array kept_keys,
                             output_array kept_values);

/// In place.
std::int64_t distinct_by_key(context& ctx, output_array keys, output_array values);

/// Writes the count to the context's device and never waits, so it can be captured in a CUDA graph. It takes up to
/// 2^31 - 1 pairs, and is slower than `distinct_by_key` past a few million.
void distinct_by_key_async(context& ctx, input_array keys, input_array values, output_array kept_keys,
                           output_array kept_values, std::int64_t* count);

/// A table of the columns "key" and "value", in order of first appearance: `group_by` on two arrays of numbers of up
/// to 64 bits. Include `warpkey/group_by.hpp` to call it.
table reduce_by_key(context& ctx, input_array keys, input_array values, agg function);

}  // namespace warpkey
