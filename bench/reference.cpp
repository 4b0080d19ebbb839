#include "reference.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "host_array.hpp"
#include "ids.hpp"
#include "warpkey/group_by.hpp"

namespace warpkey::bench {
namespace {

constexpr double null = std::numeric_limits<double>::quiet_NaN();

/// Gives each thread a range of ids and hands it their rows, in batches and in order. Every thread scans every id,
/// which costs less than atomics and needs no merge.
template <class Consumer>
void for_each_batch(const id_array& ids, std::int64_t id_count, const Consumer& consume) {
  constexpr std::int64_t block_rows = 1 << 14;
  const std::int64_t threads = omp_get_max_threads();
  parallel_for(threads, [&](std::int64_t thread) {
    const auto lowest = static_cast<std::uint32_t>(id_count * thread / threads);
    const auto owned = static_cast<std::uint32_t>(id_count * (thread + 1) / threads) - lowest;
    std::vector<std::int32_t> batch(block_rows);
    for (std::int64_t begin = 0; begin < ids.size(); begin += block_rows) {
      const std::int64_t end = std::min(begin + block_rows, ids.size());
      std::size_t found = 0;
      for (std::int64_t row = begin; row < end; ++row) {
        batch[found] = static_cast<std::int32_t>(row);
        found += static_cast<std::size_t>(ids[row] - lowest < owned);
      }
      consume(std::span<const std::int32_t>(batch.data(), found));
    }
  });
}

/// Starts every cache miss of a batch before the first is needed.
template <class T>
void prefetch(const per_id<T>& items, std::span<const std::int32_t> rows, const id_array& ids) {
  for (const std::int32_t row : rows) __builtin_prefetch(&items[ids[row]], 1, 2);
}

double initial_state(agg function) {
  switch (function) {
    case agg::count:
    case agg::sum:
    case agg::mean:
    case agg::var:
    case agg::max: return 0;
    case agg::min: return std::numeric_limits<double>::infinity();
    case agg::argmin: return -1;
    default: throw std::logic_error("there is no reference for " + std::string(to_string(function)));
  }
}

}  // namespace

expected_aggregate::expected_aggregate(const aggregate_spec& spec, std::int64_t id_count)
    : spec_(spec), state_(id_count, initial_state(spec.function)) {
  if (spec.function == agg::mean || spec.function == agg::var) count_ = {id_count, 0};
  if (spec.function == agg::var) squares_ = {id_count, 0};
}

void expected_aggregate::add(std::span<const std::int32_t> rows, const id_array& ids) {
  const value_spec input = spec_.input;
  const auto update = [&](per_id<double>& states, const auto& next_state) {
    prefetch(states, rows, ids);
    for (const std::int32_t row : rows) {
      if (input.is_valid(row)) states[ids[row]] = next_state(states[ids[row]], row);
    }
  };
  const auto add_one = [](double count, std::int32_t) { return count + 1; };

  switch (spec_.function) {
    case agg::count: update(state_, add_one); break;
    case agg::min:
      update(state_, [&](double least, std::int32_t row) { return std::min(least, input.at(row)); });
      break;
    case agg::max: update(state_, [&](double most, std::int32_t row) { return std::max(most, input.at(row)); }); break;
    case agg::argmin:
      update(state_, [&](double best, std::int32_t row) {
        return best < 0 || input.at(row) < input.at(static_cast<std::int64_t>(best)) ? row : best;
      });
      break;
    case agg::var:
      update(squares_, [&](double sum, std::int32_t row) { return sum + (input.at(row) * input.at(row)); });
      [[fallthrough]];
    case agg::mean: update(count_, add_one); [[fallthrough]];
    default: update(state_, [&](double sum, std::int32_t row) { return sum + input.at(row); });
  }
}

host_array<double> expected_aggregate::of(const id_array& groups) const {
  const double untouched = initial_state(spec_.function);
  return tabulate(groups.size(), [&](std::int64_t group) {
    const std::uint32_t id = groups[group];
    const double state = state_[id];
    if (spec_.function == agg::count) return state;
    if (state == untouched) return null;  // values are positive, so any of them moves the state
    if (spec_.function == agg::mean) return state / count_[id];
    if (spec_.function != agg::var) return state;
    return count_[id] < 2 ? null : (squares_[id] - (state * state / count_[id])) / (count_[id] - 1);
  });
}

double expected_aggregate::tolerance(double expected) const {
  if (spec_.function == agg::mean) return 1e-12 * expected;
  // The second term covers cancellation in the formula above.
  return spec_.function == agg::var ? (1e-9 * expected) + 1e-14 : 0;
}

reference::reference(const id_array& ids, std::int64_t id_count, const std::vector<aggregate_spec>& specs)
    : first_row(id_count, absent) {
  aggregates.reserve(specs.size());
  for (const aggregate_spec& spec : specs) aggregates.emplace_back(spec, id_count);

  for_each_batch(ids, id_count, [&](std::span<const std::int32_t> rows) {
    prefetch(first_row, rows, ids);
    for (const std::int32_t row : rows) first_row[ids[row]] = std::min(first_row[ids[row]], row);
    for (expected_aggregate& aggregate : aggregates) aggregate.add(rows, ids);
  });
}

}  // namespace warpkey::bench
