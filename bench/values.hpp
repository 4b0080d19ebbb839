// The columns that get aggregated. A value is a function of its row, so the reference needs no copy of them.
#pragma once

#include <cstdint>
#include <string>

#include "mix.hpp"
#include "warpkey/column.hpp"
#include "workload.hpp"

namespace warpkey::bench {

struct value_spec {
  /// Tells apart the columns of one table.
  int variant = 0;
  /// int64 in [1, 2^24], rather than float64 in (0, 1].
  bool integer = false;
  double null_share = 0;

  [[nodiscard]] std::string name() const;

  /// Positive, with 24 significant bits: sums of up to 2^29 values are exact in any order, and miss no lost row.
  [[nodiscard]] double at(std::int64_t row) const {
    const auto steps = static_cast<std::int64_t>(random_bits(sequence::values, row, variant) >> 40) + 1;
    return static_cast<double>(steps) * (integer ? 1 : 0x1p-24);
  }

  [[nodiscard]] bool is_valid(std::int64_t row) const {
    return null_share == 0 || random_fraction(sequence::null_values, row) >= null_share;
  }
};

/// On the device, where it stays for later cases.
column_view value_column(workshop& shop, const value_spec& spec, std::int64_t rows);

}  // namespace warpkey::bench
