// What a case gives the harness to measure, whatever its operator.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "host_array.hpp"
#include "warpkey/context.hpp"
#include "warpkey/table.hpp"

namespace warpkey::bench {

class wrong_result : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const char* complaint) {
  if (!holds) throw wrong_result(complaint);
}

template <class Predicate>
void require_of_each_row(std::int64_t rows, const std::string& complaint, const Predicate& holds) {
  if (const auto row = find_first(rows, [&](std::int64_t index) { return !holds(index); })) {
    throw wrong_result("row " + std::to_string(*row) + " " + complaint);
  }
}

/// Whether the `.cu` files are in the program. Name what they define only under `if constexpr`.
#ifdef WARPKEY_WITH_CUDA
inline constexpr bool built_with_cuda = true;
#else
inline constexpr bool built_with_cuda = false;
#endif

/// Another library doing a workload's job. It may overwrite the workload's outputs, which were checked before.
struct peer_call {
  std::string name;
  std::function<void(context&)> run;
};

/// One call whose input is already on the device. The workload keeps the latest result.
class workload {
 public:
  workload() = default;
  workload(const workload&) = delete;
  workload& operator=(const workload&) = delete;
  virtual ~workload() = default;

  [[nodiscard]] virtual std::int64_t rows() const = 0;

  /// Comes before each run, a peer's too, and is not timed: frees the latest result, or restores a used-up input.
  virtual void reset(context& /*ctx*/) {}

  virtual void run(context& ctx) = 0;

  /// The part of what `run` allocated that is result rather than working memory.
  [[nodiscard]] virtual std::size_t result_bytes() const { return 0; }

  /// Throws `wrong_result` unless all of the latest result is right.
  virtual void check(context& ctx) const = 0;

  /// Asked for on a GPU only. The fastest is reported.
  [[nodiscard]] virtual std::vector<peer_call> peers() { return {}; }

  [[nodiscard]] virtual std::vector<peer_call> cpu_peers() { return {}; }
};

/// A workload whose call allocates its result.
class table_workload : public workload {
 public:
  void reset(context& /*ctx*/) final { result_ = {}; }

  void run(context& ctx) final { result_ = compute(ctx); }

  [[nodiscard]] std::size_t result_bytes() const final;

  void check(context& ctx) const final;

 protected:
  static table table_of(std::string name, column values);

 private:
  [[nodiscard]] virtual table compute(context& ctx) const = 0;

  virtual void check_host_copy(const table_view& result) const = 0;

  table result_;
};

/// What cases share while they make their input.
struct workshop {
  context ctx;
  /// Multiplies every row count.
  double scale = 1;
  /// Device columns that later cases use again, under names that say all about their contents.
  std::map<std::string, column, std::less<>> cache;

  [[nodiscard]] std::int64_t scaled(double rows) const { return std::max<std::int64_t>(1, std::llround(rows * scale)); }
};

}  // namespace warpkey::bench
