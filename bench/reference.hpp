// The right answers of distinct and group-by, computed from ids alone, with no hashing and no code of the library.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host_array.hpp"
#include "ids.hpp"
#include "values.hpp"
#include "warpkey/group_by.hpp"

namespace warpkey::bench {

struct aggregate_spec {
  /// `count` is run without an input column, so its `input` must have no nulls.
  agg function = agg::sum;
  value_spec input;
};

/// One item per id.
template <class T>
class per_id {
 public:
  per_id() = default;

  per_id(std::int64_t ids, T initial)
      : stride_(ids <= 4096 ? 128 / sizeof(T) : 1),
        items_(tabulate(ids * stride_, [=](std::int64_t) { return initial; })) {}

  T& operator[](std::int64_t id) { return items_[id * stride_]; }

  const T& operator[](std::int64_t id) const { return items_[id * stride_]; }

 private:
  /// Where ids are few, threads would fight over shared cache lines.
  std::int64_t stride_ = 1;
  host_array<T> items_;
};

/// One aggregate of every group.
class expected_aggregate {
 public:
  expected_aggregate(const aggregate_spec& spec, std::int64_t id_count);

  /// Each id's rows must arrive in order, on one thread.
  void add(std::span<const std::int32_t> rows, const id_array& ids);

  /// The results of those groups. NaN stands for null.
  [[nodiscard]] host_array<double> of(const id_array& groups) const;

  /// How far rounding may move a result from `expected`.
  [[nodiscard]] double tolerance(double expected) const;

 private:
  aggregate_spec spec_;
  /// The count, sum, extreme value or row number, as the function needs.
  per_id<double> state_;
  per_id<double> count_;
  per_id<double> squares_;
};

struct reference {
  static constexpr std::int32_t absent = INT32_MAX;

  /// Ids lie in [0, id_count).
  reference(const id_array& ids, std::int64_t id_count, const std::vector<aggregate_spec>& specs);

  per_id<std::int32_t> first_row;
  std::vector<expected_aggregate> aggregates;
};

}  // namespace warpkey::bench
