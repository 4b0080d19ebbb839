#include "ops/aggregates.hpp"

#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "ops/validate.hpp"
#include "warpkey/error.hpp"

namespace warpkey {

std::string_view to_string(agg function) {
  constexpr std::array names{"count",   "sum",    "product",  "min",   "max",  "argmin",  "argmax",
                             "mean",    "var",    "std",      "first", "last", "any",     "all",
                             "nunique", "median", "quantile", "cov",   "corr", "collect", "top_k"};
  const auto number = static_cast<std::size_t>(function);
  if (number >= names.size()) throw invalid_argument("there is no aggregate with id " + std::to_string(number));
  return names[number];
}

namespace detail {
namespace {

constexpr int most_decimal_digits = 38;

bool is_time(const data_type& type) {
  const type_family family = info_of(type.id).family;
  return family == type_family::instant || family == type_family::duration;
}

bool supports(agg function, const data_type& type) {
  const type_family family = info_of(type.id).family;
  const bool is_number = family <= type_family::decimal && type.id != type_id::decimal256;
  switch (function) {
    case agg::sum: return is_number || family == type_family::duration;
    case agg::mean: return is_number || is_time(type);
    case agg::product:
    case agg::var:
    case agg::median:
    case agg::quantile:
    case agg::cov:
    case agg::corr:
    case agg::std: return is_number;
    case agg::any:
    case agg::all: return family == type_family::boolean;
    default: return true;
  }
}

bool is_decimal(const data_type& type) { return info_of(type.id).family == type_family::decimal; }

double decimal_divisor(const data_type& type) { return is_decimal(type) ? std::pow(10.0, type.scale) : 1.0; }

buffer validity_unless(finished_states& states, int word, u64 empty) {
  return make_bitmap(states.device, test_codes::other_than({states.word(word)}, empty), states.count);
}

column adopt(finished_states& states, const data_type& type, int word, buffer validity = {}) {
  return make_column(states.device, type, states.count, states.take(word), std::move(validity));
}

limb_sums limb_at(const finished_states& states, int word, bool wraps) {
  if (word < 0) return {};
  return wraps ? states.wide_sums(word) : limb_sums{states.word(word)};
}

/// The values in the rows that a word holds.
column gather_at(finished_states& states, const column_view& values, int word, bool has_gaps) {
  const column_ref rows = column_ref::array(states.word(word), 8, value_kind::signed_integer);
  return gather(states.device, values, {rows, states.count, has_gaps});
}

data_type type_of_sum(const data_type& type) {
  if (is_decimal(type)) return data_type::decimal(type_id::decimal128, most_decimal_digits, type.scale);
  if (type.id == type_id::duration) return type;
  return kind_of(type) == value_kind::unsigned_integer ? type_id::uint64 : type_id::int64;
}

std::pair<i128, i128> limits_of_sum(const data_type& type) {
  if (type.id == type_id::uint64) return {0, UINT64_MAX};
  if (!is_decimal(type)) return {INT64_MIN, INT64_MAX};
  i128 power = 1;
  for (int digit = 0; digit < most_decimal_digits; ++digit) power *= 10;
  return {1 - power, power - 1};
}

void check_aggregation(const table_view& input, const aggregation& request) {
  const std::string function(to_string(request.function));
  const std::string subject = "aggregate '" + request.name + "': " + function;
  if (!request.input && request.function != agg::count) throw invalid_argument(subject + " needs an input column");
  if (const bool takes_two = request.function == agg::cov || request.function == agg::corr;
      takes_two != request.second_input.has_value()) {
    throw invalid_argument(subject + (takes_two ? " needs two input columns" : " takes no second input column"));
  }
  const double fraction = request.fraction.value_or(-1);
  if (request.function == agg::quantile ? std::isnan(fraction) || fraction < 0 || fraction > 1
                                        : request.fraction.has_value()) {
    throw invalid_argument(
        subject + (request.function == agg::quantile ? " needs a fraction from 0 to 1" : " takes no fraction"));
  }
  if (request.function == agg::top_k ? request.k.value_or(0) < 1 : request.k.has_value()) {
    throw invalid_argument(subject + (request.function == agg::top_k ? " needs a k of at least 1" : " takes no k"));
  }
  for (const std::optional<std::string>& name : {request.input, request.second_input}) {
    if (!name || supports(request.function, value_type(input[*name]))) continue;
    throw type_error(subject + " does not support " + describe(*name) + " of type " +
                     to_string(value_type(input[*name])));
  }
}

}  // namespace

void check_aggregations(const table_view& input, const column_names& by, const std::vector<aggregation>& aggregations) {
  if (input.select(by).columns().empty()) throw invalid_argument("group_by needs at least one key column in 'by'");
  std::set<std::string_view> names(by.begin(), by.end());
  for (const aggregation& request : aggregations) {
    check_aggregation(input, request);
    if (!names.insert(request.name).second)
      throw invalid_argument("duplicate column name '" + request.name + "' in the result");
  }
}

buffer finished_states::valid_if_counted(int number, u64 least) const {
  if (number < 0) return {};
  return make_bitmap(device, test_codes::at_least({word(number)}, least), count);
}

buffer finished_states::take(int number) {
  const std::size_t bytes = count * sizeof(u64);
  if (readers_[number] > 1) return copy_of(device, word(number), bytes);
  return trimmed(device, std::move(words_[number]), bytes);
}

void aggregate_batch::add(const aggregation& request) {
  if (step_ != nullptr) return add_partial(request);
  results_.emplace_back(request.name, plan(request));
}

std::vector<named_column> aggregate_batch::finish(i64 count, std::vector<buffer>& words) const {
  finished_states states(device_, count, words, readers_);
  std::vector<named_column> columns;
  columns.reserve(results_.size());
  for (const auto& [name, make] : results_) columns.push_back({name, make(states)});
  return columns;
}

int aggregate_batch::counted(int first_word) {
  ++readers_[first_word];
  return first_word;
}

int aggregate_batch::use(state_op op, const column_ref& operand) {
  return portable_ ? use_portable(*portable_, op, operand) : counted(program_.add(op, operand));
}

int aggregate_batch::use_count_if_nullable(const column_ref& values) {
  return may_be_null(values) ? use(state_op::count, values) : -1;
}

aggregate_batch::sum_words aggregate_batch::use_exact_sum(const column_ref& values) {
  if (values.width == 16) {
    const int low = use(state_op::add_wide, values.limb(0, value_kind::unsigned_integer));
    return {low, use(state_op::add_wide, values.limb(1, value_kind::signed_integer)), true};
  }
  const bool wraps = portable_ || values.width == 8 || input_.rows() > i64{INT64_MAX >> (8 * values.width)};
  return {.low = use(wraps ? state_op::add_wide : state_op::add, values), .wraps = wraps};
}

aggregate_batch::input_values aggregate_batch::values_of(const std::string& name) {
  if (is_merging()) return {step_->types.at(name), ref_of({step_->types.at(name), 0, nullptr})};
  const column_view& stored = input_[name];
  return {value_type(stored), decoded_.try_emplace(name, device_, name, stored).first->second.source(), stored};
}

column_ref aggregate_batch::real_values(const input_values& values) {
  column_ref source = values.source;
  if (!is_decimal(values.type) || is_merging()) return source;
  const buffer& reals = converted_.emplace_back(device_.allocate<double>(input_.rows()));
  device_.run(decimals_to_real{source, decimal_divisor(values.type), reals.data<double>()}, input_.rows());
  source.data = reals.data<u8>();
  source.width = source.stride = 8;
  source.kind = value_kind::floating;
  return source;
}

finisher aggregate_batch::plan(const aggregation& request) {
  const agg function = request.function;
  if (function == agg::first || function == agg::last) {
    const int word = use(function == agg::first ? state_op::minimum : state_op::maximum, column_ref::row_numbers());
    return [word, values = input_[request.input.value_or("")]](finished_states& states) {
      return gather_at(states, values, word, false);
    };
  }
  const input_values values = request.input ? values_of(*request.input) : input_values{};
  if (spans_ != nullptr && adds_floats(input_, request)) return plan_exact_floats(request, values);
  if (spans_ != nullptr && function == agg::product) return plan_log_product(values);
  const column_ref source = values.source;
  switch (function) {
    case agg::sum: {
      if (source.kind != value_kind::floating) return plan_exact_sum(request, values);
      return [word = use(state_op::add_float, source), is_nullable = may_be_null(source)](finished_states& states) {
        buffer validity = is_nullable ? validity_unless(states, word, empty_float_sum) : buffer();
        return adopt(states, type_id::float64, word, std::move(validity));
      };
    }
    case agg::product: {
      const int word = use(state_op::multiply, real_values(values));
      return [word, count = use_count_if_nullable(source)](finished_states& states) {
        return adopt(states, type_id::float64, word, states.valid_if_counted(count));
      };
    }
    case agg::min: return plan_extreme(values, state_op::minimum, values.type);
    case agg::max: return plan_extreme(values, state_op::maximum, values.type);
    case agg::any: return plan_extreme(values, state_op::maximum, type_id::boolean);
    case agg::all: return plan_extreme(values, state_op::minimum, type_id::boolean);
    case agg::argmin: return plan_row_number(source, state_op::least_row);
    case agg::argmax: return plan_row_number(source, state_op::greatest_row);
    case agg::mean: return is_time(values.type) ? plan_time_mean(values) : plan_mean(values);
    case agg::var:
    case agg::std: return plan_variance(values, function == agg::std);
    default:
      return [word = use(state_op::count, source)](finished_states& states) {
        return adopt(states, type_id::int64, word);
      };
  }
}

finisher aggregate_batch::plan_exact_sum(const aggregation& request, const input_values& values) {
  const sum_words words = use_exact_sum(values.source);
  const int count = use_count_if_nullable(values.source);
  return [words, count, request, type = type_of_sum(values.type)](finished_states& states) {
    buffer validity = states.valid_if_counted(count);
    if (!words.wraps && !is_decimal(type)) return adopt(states, type, words.low, std::move(validity));

    backend& device = states.device;
    const u32 output_words = is_decimal(type) ? 2 : 1;
    buffer sums = device.allocate<u64>(states.count * output_words);

    const auto [least, greatest] = limits_of_sum(type);
    if (raises_flag(device, finish_sum{words.in(states), least, greatest, sums.data<u64>(), output_words},
                    states.count)) {
      throw overflow_error("aggregate '" + request.name + "': the sum of " + describe(request.input.value_or("")) +
                           " overflows " + to_string(type));
    }
    return make_column(device, type, states.count, std::move(sums), std::move(validity));
  };
}

exact_sums aggregate_batch::sum_words::in(const finished_states& states) const {
  return {limb_at(states, low, wraps), limb_at(states, high, wraps)};
}

finisher aggregate_batch::plan_mean(const input_values& values) {
  const column_ref source = values.source;
  const bool is_float = source.kind == value_kind::floating;
  const int float_sum = is_float ? use(state_op::add_float, source) : -1;
  const sum_words exact = is_float ? sum_words{} : use_exact_sum(source);
  const int count = use(state_op::count, source);
  return [=, is_nullable = may_be_null(source), divisor = decimal_divisor(values.type)](finished_states& states) {
    return states.reals_from(finish_mean{exact.in(states), states.word<double>(float_sum), states.word(count), divisor},
                             states.valid_if_counted(is_nullable ? count : -1));
  };
}

finisher aggregate_batch::plan_time_mean(const input_values& values) {
  const column_ref source = values.source;
  // The mean of dates falls within a day.
  const bool is_date = values.type.id == type_id::date32 || values.type.id == type_id::date64;
  const data_type type = is_date ? data_type::temporal(type_id::timestamp, time_unit::millisecond) : values.type;
  const i64 scale = values.type.id == type_id::date32 ? 86'400'000 : 1;
  const sum_words sums = use_exact_sum(source);
  return [=, is_nullable = may_be_null(source), count = use(state_op::count, source)](finished_states& states) {
    const auto width = static_cast<u32>(byte_width(type));
    buffer means = states.device.allocate(states.count * width);
    states.device.run(finish_whole_mean{sums.in(states).low, states.word(count), scale, means.data(), width},
                      states.count);
    return make_column(states.device, type, states.count, std::move(means),
                       states.valid_if_counted(is_nullable ? count : -1));
  };
}

finisher aggregate_batch::plan_variance(const input_values& values, bool takes_root) {
  return [word = use(state_op::moments, real_values(values)), takes_root](finished_states& states) {
    const auto sums_at = [&](int at) {
      return compensated_sums{states.word<double>(word + at), states.word<double>(word + at + 1)};
    };
    const finish_variance task{states.word(word + moments::count), sums_at(moments::deviations),
                               sums_at(moments::squares), takes_root};
    return states.reals_from(task, states.valid_if_counted(word, 2));
  };
}

finisher aggregate_batch::plan_extreme(const input_values& values, state_op op, const data_type& result_type) {
  const column_ref source = values.source;
  if (source.kind == value_kind::bytes || source.width > 8) {
    const state_op by_row = op == state_op::minimum ? state_op::least_row : state_op::greatest_row;
    const int word = counted(program_.add_best_row(by_row, source));
    return [word, values](finished_states& states) {
      column_view stored = values.stored;
      const auto entries = std::exchange(stored.dictionary, nullptr);
      column best = gather_at(states, stored, word, values.source.validity != nullptr);
      return entries ? gather(states.device, *entries, row_list::of(best)) : std::move(best);
    };
  }
  const int word = use(op, source);
  return [word, result_type, count = use_count_if_nullable(source)](finished_states& states) {
    buffer extremes = decode(states.device, {states.word(word)}, states.count, result_type);
    return make_column(states.device, result_type, states.count, std::move(extremes), states.valid_if_counted(count));
  };
}

finisher aggregate_batch::plan_row_number(const column_ref& values, state_op op) {
  const int word = counted(program_.add_best_row(op, values));
  return [word, values, type = index_type(device_, input_.rows())](finished_states& states) {
    buffer rows = resize_words(states.device, {states.word(word)}, states.count, byte_width(type));
    buffer validity = values.validity != nullptr ? validity_unless(states, word, no_row) : buffer();
    return make_column(states.device, type, states.count, std::move(rows), std::move(validity));
  };
}

}  // namespace detail
}  // namespace warpkey
