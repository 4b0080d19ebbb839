#pragma once

#include <string_view>

#include "core/backend.hpp"
#include "warpkey/table.hpp"

namespace warpkey::detail {

inline constexpr int deepest_nesting = 32;

/// `used` leaves out the list elements and dictionary entries that no row names.
enum class coverage : u8 { whole, used };

/// Throws unless the column is well formed and readable on the device. It waits for a pass over offsets, views or codes
/// that are not trusted.
void validate(backend& device, std::string_view name, const column_view& values, coverage covered = coverage::whole);
void validate(backend& device, const table_view& input, coverage covered = coverage::whole);

/// The part of that which reads no data.
void validate_shape(const backend& device, std::string_view name, const column_view& values, int depth = 0);

/// Entry `row` of the offsets of strings or lists. Waits.
i64 read_offset(backend& device, const column_view& values, i64 row);

/// Why the device could not read this address, as the rest of a sentence.
std::optional<std::string> pointer_fault(const backend& device, const void* address, i32 alignment);

/// "column 'name'", for messages.
std::string describe(std::string_view name);

/// The type of the values, which for a dictionary column is its dictionary's.
const data_type& value_type(const column_view& values);

}  // namespace warpkey::detail
