// The Markdown table on standard output, and the same figures for Google Benchmark's JSON.
#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <string>
#include <vector>

#include "cases.hpp"
#include "measure.hpp"
#include "options.hpp"

namespace warpkey::bench {

class report final : public benchmark::BenchmarkReporter {
 public:
  report(const options& chosen, const std::vector<bench_case>& cases);

  void add(benchmark::State& state, const bench_case& which, const measurement& measured);

  /// For a case that threw.
  void add_failure(benchmark::State& state, const bench_case& which, const std::string& reason);

  [[nodiscard]] int failures() const { return failures_; }

  /// Prints the heading.
  bool ReportContext(const Context& context) override;

  /// `add` has printed the row already.
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}

 private:
  struct row {
    std::string name, ours, peer, ratio, target, memory, plan;
  };

  void print_row(const row& cells) const;

  std::string setting_;

  /// Recorded times and targets say nothing about the CPU or fewer rows.
  bool at_target_size_;
  std::size_t name_width_ = 0;
  int failures_ = 0;
};

}  // namespace warpkey::bench
