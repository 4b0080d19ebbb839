// Reads dictionary columns by value. Both check the codes, and take memory by the rows and not by the entries' lengths.
#pragma once

#include <optional>
#include <string_view>

#include "core/backend.hpp"
#include "ops/gather.hpp"

namespace warpkey::detail {

/// How many entries codes of this type can tell apart.
i64 entries_named_by(const data_type& codes);

/// Codes into the same dictionary that are equal, or null, exactly when the values are. Empty if the column's own are.
std::optional<column> canonical_codes(backend& device, const column_view& values);

/// Any column as kernels can compare it: a dictionary's values, a nested column's codes, or else the column itself.
class comparable_values {
 public:
  comparable_values(backend& device, std::string_view name, const column_view& values);

  [[nodiscard]] const column_ref& source() const { return source_; }

 private:
  column_buffers memory_;
  column_ref source_;
};

}  // namespace warpkey::detail
