#include "ops/reproducible.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/type_info.hpp"
#include "ops/aggregates.hpp"
#include "ops/build.hpp"
#include "ops/validate.hpp"

namespace warpkey::detail {
namespace {

bool needs_squares(agg function) { return function == agg::var || function == agg::std; }

digit_span measure(backend& device, const column_ref& values, i64 rows) {
  // The greatest integers round up to one more bit.
  if (values.kind != value_kind::floating) return {0, static_cast<int>(8 * values.width) + 1};
  using stripes = std::array<measure_floats::extremes, measure_floats::stripes>;
  const buffer memory = device.allocate_zeroed<stripes>(1);
  const measure_floats task{values, rows, memory.data<measure_floats::extremes>()};
  device.run(task, task.items());
  measure_floats::extremes all{};
  for (const auto& [above, negated, has_non_finite] : device.read(memory.data<stripes>())) {
    all = {std::max(all.above_highest, above), std::max(all.negated_lowest, negated),
           all.has_non_finite | has_non_finite};
  }
  if (all.above_highest == 0) return {.has_non_finite = all.has_non_finite != 0};
  const int low = measure_floats::bias - static_cast<int>(all.negated_lowest);
  return {low, static_cast<int>(all.above_highest) - measure_floats::bias - low, all.has_non_finite != 0};
}

float_statistic statistic_of(agg function) {
  if (needs_squares(function)) return function == agg::var ? float_statistic::variance : float_statistic::deviation;
  return function == agg::sum ? float_statistic::sum : float_statistic::mean;
}

window_sums sums_in(const finished_states& states, const std::vector<int>& words, int window_bits) {
  window_sums sums{.count = static_cast<int>(words.size()), .bits = static_cast<u32>(window_bits)};
  std::ranges::transform(words, sums.windows, [&](int word) { return states.wide_sums(word); });
  return sums;
}

}  // namespace

const digit_span& digit_spans::of(const std::string& name) {
  if (!spans_.contains(name))
    spans_[name] = measure(device_, aggregate_batch(device_, input_).reals_of(name), input_.rows());
  return spans_[name];
}

int digit_spans::window_bits() const { return 126 - static_cast<int>(std::bit_width(static_cast<u64>(input_.rows()))); }

bool adds_floats(const table_view& input, const aggregation& request) {
  if (request.function != agg::sum && request.function != agg::mean) return needs_squares(request.function);
  return kind_of(value_type(input[request.input.value_or("")])) == value_kind::floating;
}

bool digit_spans::is_too_wide(const aggregation& request) {
  const int windows = needs_squares(request.function) ? 1 : window_sums::most_windows;
  return adds_floats(input_, request) && of(request.input.value_or("")).bits > windows * window_bits();
}

finisher aggregate_batch::plan_exact_floats(const aggregation& request, const input_values& values) {
  const digit_span span = spans_->of(request.input.value_or(""));
  const int bits = spans_->window_bits();
  const column_ref reals = real_values(values);
  const bool is_one_window = span.bits <= bits && !span.has_non_finite && std::abs(span.low) < 900;
  const auto use_windows = [&](int power) {
    std::vector<int> words;
    for (int first = 0; first < power * span.bits; first += bits) {
      const bit_window window{static_cast<std::int16_t>((power * span.low) + first), static_cast<u8>(bits), power == 2,
                              power == 1 && is_one_window};
      words.push_back(counted(program_.add_window(reals, window)));
    }
    return words;
  };
  const agg function = request.function;
  const std::vector<int> sums = use_windows(1);
  const std::vector<int> squares = needs_squares(function) ? use_windows(2) : std::vector<int>();
  const int count = function == agg::sum ? use_count_if_nullable(reals) : use(state_op::count, reals);
  const int least = span.has_non_finite ? use(state_op::minimum, reals) : -1;
  const int greatest = span.has_non_finite ? use(state_op::maximum, reals) : -1;

  return [=, type = values.type](finished_states& states) {
    const auto decoded = [&](int word) {
      return word >= 0 ? decode(states.device, {states.word(word)}, states.count, type) : buffer();
    };
    const buffer extremes[] = {decoded(least), decoded(greatest)};
    const finish_exact_floats task{statistic_of(function),
                                   span.low,
                                   sums_in(states, sums, bits),
                                   sums_in(states, squares, bits),
                                   states.word(count),
                                   column_ref::array(extremes[0].data(), reals.width, value_kind::floating),
                                   column_ref::array(extremes[1].data(), reals.width, value_kind::floating)};
    const bool may_be_null = needs_squares(function) || reals.validity != nullptr;
    return states.reals_from(task, states.valid_if_counted(may_be_null ? count : -1, needs_squares(function) ? 2 : 1));
  };
}

finisher aggregate_batch::plan_log_product(const input_values& values) {
  const column_ref reals = real_values(values);
  const auto add_array = [&](u32 width, value_kind kind) {
    column_ref array = reals.validity_only();
    array.data = converted_.emplace_back(device_.allocate(input_.rows() * width)).data<u8>();
    array.width = array.stride = width;
    array.kind = kind;
    return std::pair(array, converted_.back().data());
  };
  const auto [logarithms, to_logarithms] = add_array(8, value_kind::signed_integer);
  const auto [exponents, to_exponents] = add_array(2, value_kind::signed_integer);
  const auto [kinds, to_kinds] = add_array(1, value_kind::unsigned_integer);
  const buffer flag = device_.allocate_zeroed<u64>(1);
  device_.run(
      take_logarithms{reals, reinterpret_cast<i64*>(to_logarithms), reinterpret_cast<std::int16_t*>(to_exponents),
                      reinterpret_cast<factor_kind*>(to_kinds), flag.data<u64>()},
      input_.rows());

  const bool has_extremes = device_.read(flag.data<u64>()) != 0;
  const int least = has_extremes ? use(state_op::minimum, kinds) : -1;
  const int greatest = has_extremes ? use(state_op::maximum, kinds) : -1;

  return [least, greatest, sum = use(state_op::add_wide, logarithms), exponent = use(state_op::add, exponents),
          count = use_count_if_nullable(reals)](finished_states& states) {
    return states.reals_from(
        finish_log_product{states.wide_sums(sum), states.word(exponent), states.word(least), states.word(greatest)},
        states.valid_if_counted(count));
  };
}

}  // namespace warpkey::detail
