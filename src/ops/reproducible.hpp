// Float aggregates that have the same bits for any order of the rows.
#pragma once

#include <map>
#include <string>

#include "core/backend.hpp"
#include "warpkey/group_by.hpp"

namespace warpkey::detail {

/// The binary digits that a column's values use: `bits` of them, from that of 2^`low` up.
struct digit_span {
  int low = 0;
  int bits = 1;
  bool has_non_finite = false;
};

/// Measures each column once.
class digit_spans {
 public:
  /// Every column whose span is no wider has exact sums and variances.
  static constexpr int always_exact_bits = 80;

  digit_spans(backend& device, const table_view& input) : device_(device), input_(input) {}

  const digit_span& of(const std::string& name);

  /// The digits that a 128-bit sum can take from every row.
  [[nodiscard]] int window_bits() const;

  /// Whether, besides, its exact sums would take too many words.
  bool is_too_wide(const aggregation& request);

 private:
  backend& device_;
  const table_view& input_;
  std::map<std::string, digit_span> spans_;
};

/// Whether the aggregate is made of float sums, and so rounds by the order of the rows.
bool adds_floats(const table_view& input, const aggregation& request);

}  // namespace warpkey::detail
