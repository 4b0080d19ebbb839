#include <benchmark/benchmark.h>
#include <malloc.h>

#include <exception>
#include <iostream>
#include <vector>

#include "cases.hpp"
#include "measure.hpp"
#include "options.hpp"
#include "report.hpp"
#include "warpkey/context.hpp"
#include "warpkey/device.hpp"
#include "workload.hpp"

namespace warpkey::bench {
namespace {

/// Lets each case reuse the host memory of the last: faulting in gigabytes anew would take longer than all else.
void keep_freed_host_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

int run_cases(const options& chosen) {
  // On the CPU this would also speed up the calls being timed.
  if (chosen.where.kind == device_kind::cuda) keep_freed_host_memory();

  workshop shop{.ctx = context::on(chosen.where), .scale = chosen.scale};
  const std::vector<bench_case> cases = all_cases();
  report results(chosen, cases);
  for (const bench_case& each : cases) {
    const auto run_case = [&](benchmark::State& state) {
      // One iteration, which reports a median: Google Benchmark's repetitions would each make the input again.
      while (state.KeepRunning()) {
        try {
          results.add(state, each, measure(*each.prepare(shop), chosen.where, chosen.overrides, chosen.runs));
        } catch (const std::exception& error) {
          results.add_failure(state, each, error.what());
        }
      }
    };
    benchmark::RegisterBenchmark(each.name.c_str(), run_case)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  if (benchmark::RunSpecifiedBenchmarks(&results) == 0) return 2;
  return results.failures() == 0 ? 0 : 1;
}

}  // namespace
}  // namespace warpkey::bench

int main(int argc, char** argv) {
  try {
    benchmark::Initialize(&argc, argv, warpkey::bench::print_usage);
    return warpkey::bench::run_cases(warpkey::bench::parse_options(argc, argv));
  } catch (const std::exception& error) {
    std::cerr << "warpkey_bench: " << error.what() << '\n';
    return 2;
  }
}
