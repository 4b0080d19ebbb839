// What a case gives the harness to measure, whatever its operator.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>

#include "host_array.hpp"
#include "warpkey/context.hpp"
#include "warpkey/table.hpp"

namespace warpkey::bench {

class wrong_result : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class Predicate>
void require_of_each_row(std::int64_t rows, const std::string& complaint, const Predicate& holds) {
  if (const auto row = find_first(rows, [&](std::int64_t index) { return !holds(index); })) {
    throw wrong_result("row " + std::to_string(*row) + " " + complaint);
  }
}

/// One call whose input is already on the device.
class workload {
 public:
  workload() = default;
  workload(const workload&) = delete;
  workload& operator=(const workload&) = delete;
  virtual ~workload() = default;

  [[nodiscard]] virtual std::int64_t rows() const = 0;

  [[nodiscard]] virtual table run(context& ctx) const = 0;

  /// Takes a host copy of what `run` returned, and throws `wrong_result` unless all of it is right.
  virtual void check(const table_view& result) const = 0;
};

/// What cases share while they make their input.
struct workshop {
  context ctx;
  /// Multiplies every row count.
  double scale = 1;
  /// Device columns that later cases use again, under names that say all about their contents.
  std::map<std::string, column, std::less<>> cache;
};

}  // namespace warpkey::bench
