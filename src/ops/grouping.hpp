// Finds the groups of a table's keys and runs a program over them: the common part of distinct and group-by.
#pragma once

#include <vector>

#include "core/backend.hpp"
#include "ops/gather.hpp"
#include "states/job.hpp"
#include "warpkey/table.hpp"

namespace warpkey::detail {

/// Key columns whose stored values are equal exactly when the keys are.
class key_columns {
 public:
  key_columns(backend& device, const table_view& keys);
  key_columns(backend& device, table_view&& keys) = delete;

  [[nodiscard]] const table_view& original() const { return original_; }

  [[nodiscard]] const std::vector<column_view>& comparable() const { return comparable_; }

  /// Whether key words, when there are any, can be decoded into the original columns.
  [[nodiscard]] bool is_decodable() const;

  /// Also in a dictionary, whose equal entries share one code.
  [[nodiscard]] bool has_floats() const;

 private:
  const table_view& original_;
  std::vector<column_view> comparable_;
  std::vector<column> recoded_;
};

/// What must be known of each group besides its states.
enum class group_identity : u8 {
  none,
  key,  ///< enough to rebuild its key columns
  row,  ///< one of its rows
};

class grouping {
 public:
  grouping(backend& device, const key_columns& keys, const state_program& program, group_identity wanted);

  [[nodiscard]] i64 count() const { return groups_.count; }

  [[nodiscard]] std::vector<buffer>& words() { return groups_.words; }

  /// A row of each group. Needs `group_identity::row`.
  [[nodiscard]] row_list rows() const;

  /// Needs `group_identity::key`. Call it once.
  table take_keys();

 private:
  void aggregate(const key_columns& keys, const state_program& program, group_identity wanted);
  void aggregate_in_chunks(state_program program, group_identity wanted);
  column decode_key(const column_view& original, const key_field& field);

  backend& device_;
  /// The caller's, or the ones below.
  const key_columns* keys_;
  /// Those of each chunk's groups, end to end.
  table chunk_keys_;
  std::optional<key_columns> merged_keys_;
  key_plan plan_;
  groups groups_;
  /// The word that holds a row of each group, or -1 where the key words identify it.
  int row_word_ = -1;
};

}  // namespace warpkey::detail
