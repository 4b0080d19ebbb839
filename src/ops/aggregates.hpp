// Turns each aggregate into states, and its states into a column.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "core/backend.hpp"
#include "ops/build.hpp"
#include "ops/dictionary.hpp"
#include "ops/reproducible.hpp"

#include "states/program.hpp"
#include "tasks/finish.hpp"
#include "warpkey/group_by.hpp"

namespace warpkey::detail {

/// Throws `type_error` or `invalid_argument` unless the group-by can be computed on `input`. It reads no data.
void check_aggregations(const table_view& input, const column_names& by, const std::vector<aggregation>& aggregations);

/// A step of a `partial_aggregation`.
struct partial_step {
  /// Those of the aggregates' inputs.
  const std::map<std::string, data_type>& types;
  bool reads_states;
  bool writes_states;
  i64 first_row = 0;
};

/// A group-by of aggregates that have states. With `spans`, its results are reproducible.
table aggregate_states(context& ctx, const table_view& input, const column_names& by,
                       const std::vector<aggregation>& aggregations, group_order order, digit_spans* spans,
                       const partial_step* step = nullptr);

/// The finished words of a program.
class finished_states {
 public:
  finished_states(backend& device, i64 count, std::vector<buffer>& words, std::vector<int> readers)
      : device(device), count(count), words_(words), readers_(std::move(readers)) {}

  /// Null for word -1.
  template <class T = u64>
  [[nodiscard]] const T* word(int number) const {
    return number >= 0 ? words_[number].data<T>() : nullptr;
  }

  [[nodiscard]] limb_sums wide_sums(int number) const { return {word(number), word(number + 1)}; }

  /// Valid where the count in that word is at least `least`; all valid for word -1.
  [[nodiscard]] buffer valid_if_counted(int number, u64 least = 1) const;

  /// Runs a task that writes a float64 for each group.
  template <class Task>
  [[nodiscard]] column reals_from(Task task, buffer validity) const {
    buffer values = device.allocate<double>(count);
    task.output = values.data<double>();
    device.run(task, count);
    return make_column(device, type_id::float64, count, std::move(values), std::move(validity));
  }

  /// A word that is a result as it stands: the buffer itself if nothing else reads it.
  buffer take(int number);

  backend& device;
  const i64 count;

 private:
  std::vector<buffer>& words_;
  std::vector<int> readers_;
};

using finisher = std::function<column(finished_states&)>;

/// The aggregates that are computed in one pass.
class aggregate_batch {
 public:
  /// With `spans`, its results are reproducible.
  aggregate_batch(backend& device, const table_view& input, digit_spans* spans = nullptr,
                  const partial_step* step = nullptr)
      : device_(device), input_(input), spans_(spans), step_(step) {}

  [[nodiscard]] const state_program& program() const { return program_; }

  /// A reproducible one may take three windows, a count and two extremes.
  [[nodiscard]] bool has_room(const aggregation& request) const {
    if (spans_ != nullptr) return program_.has_room(9);
    const bool is_float_sum = request.function == agg::sum && step_ == nullptr && adds_floats(input_, request);
    return program_.has_room(is_float_sum ? 1 : most_state_words);
  }

  /// Needs `has_room`.
  void add(const aggregation& request);

  /// The word that holds each group's first row. It stays readable after `finish`.
  int add_first_row() { return use(state_op::minimum, column_ref::row_numbers()); }

  /// A column of numbers as `to_real` reads it. It lives as long as the batch.
  column_ref reals_of(const std::string& name) { return real_values(values_of(name)); }

  std::vector<named_column> finish(i64 count, std::vector<buffer>& words) const;

 private:
  /// A column as states read it, which for a dictionary is its values.
  struct input_values {
    data_type type;
    column_ref source;
    column_view stored;
  };

  /// The words of an exact sum: -1 where one is not needed.
  struct sum_words {
    int low = -1;
    int high = -1;
    bool wraps = false;

    [[nodiscard]] exact_sums in(const finished_states& states) const;
  };

  /// The words of an aggregate whose states leave the call. Which ones it has may then depend on its type alone.
  struct portable_words {
    const aggregation* request;
    std::vector<int> words;
  };

  void add_partial(const aggregation& request);
  void add_partial_values(const aggregation& request);
  int use_portable(portable_words& state, state_op op, const column_ref& operand);

  [[nodiscard]] bool may_be_null(const column_ref& values) const { return portable_ || values.validity != nullptr; }

  /// Whether the aggregate's input column is absent, and its states are there instead.
  [[nodiscard]] bool is_merging() const { return portable_ && step_->reads_states; }

  int use(state_op op, const column_ref& operand);
  int counted(int first_word);
  int use_count_if_nullable(const column_ref& values);
  sum_words use_exact_sum(const column_ref& values);
  input_values values_of(const std::string& name);
  column_ref real_values(const input_values& values);

  finisher plan(const aggregation& request);
  finisher plan_exact_sum(const aggregation& request, const input_values& values);
  finisher plan_exact_floats(const aggregation& request, const input_values& values);
  finisher plan_log_product(const input_values& values);
  finisher plan_mean(const input_values& values);
  finisher plan_time_mean(const input_values& values);
  finisher plan_variance(const input_values& values, bool takes_root);
  finisher plan_extreme(const input_values& values, state_op op, const data_type& result_type);
  finisher plan_row_number(const column_ref& values, state_op op);

  backend& device_;
  const table_view& input_;
  digit_spans* spans_;
  const partial_step* step_;
  std::optional<portable_words> portable_;
  state_program program_;
  std::vector<int> readers_ = std::vector<int>(state_program::capacity);
  std::vector<std::pair<std::string, finisher>> results_;
  /// Inputs that had to be converted first.
  std::map<std::string, comparable_values> decoded_;
  std::vector<buffer> converted_;
};

}  // namespace warpkey::detail
