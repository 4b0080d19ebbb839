#include "report.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <format>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "cases.hpp"
#include "measure.hpp"
#include "options.hpp"
#include "warpkey/device.hpp"
#include "warpkey/tuning.hpp"

namespace warpkey::bench {
namespace {

/// The device, and whatever differs from the defaults.
std::string describe(const options& chosen) {
  std::string text = device_name(chosen.where);
  const tuning& overrides = chosen.overrides;
  if (chosen.scale != 1) text += std::format(", rows scaled by {:g}", chosen.scale);
  if (chosen.runs) text += std::format(", runs: {}", *chosen.runs);
  if (overrides.first_strategy != strategy::automatic)
    text += std::format(", {} first", to_string(overrides.first_strategy));
  if (overrides.local_memory_bytes) text += std::format(", {} bytes of local memory", *overrides.local_memory_bytes);
  if (overrides.estimated_groups) text += std::format(", estimate of {} groups", *overrides.estimated_groups);
  return text;
}

std::string describe(const plan_report& plan) {
  if (plan.used == strategy::automatic) return "";  // the operator makes no plan
  return std::format("{}, {}, {}", to_string(plan.used), to_string(plan.width), plan.retries);
}

}  // namespace

report::report(const options& chosen, const std::vector<bench_case>& cases)
    : setting_(describe(chosen)), at_target_size_(chosen.where.kind == device_kind::cuda && chosen.scale == 1) {
  for (const bench_case& each : cases) name_width_ = std::max(name_width_, each.name.size());
  benchmark::AddCustomContext("setting", setting_);
  if (at_target_size_) benchmark::AddCustomContext("peers", peer_times_note);
}

bool report::ReportContext(const Context& /*context*/) {
  std::cout << "Device: " << setting_ << ".\n";
  if (at_target_size_) std::cout << peer_times_note << '\n';
  std::cout << '\n';
  print_row({.name = "Case",
             .ours = "Ours, ms",
             .peer = "Peer, ms",
             .ratio = "Ratio",
             .target = "Target, ms",
             .memory = "Working MB",
             .plan = "Strategy, key width, retries"});
  print_row(
      {.name = "---", .ours = "--:", .peer = "--:", .ratio = "--:", .target = "--:", .memory = "--:", .plan = "---"});
  return true;
}

void report::add(benchmark::State& state, const bench_case& which, const measurement& measured) {
  if (!measured.fault.empty()) {
    add_failure(state, which, measured.fault + " (" + describe(measured.plan) + ")");
    return;
  }
  row cells{.name = which.name,
            .ours = std::format("{:.3f}", measured.median_ms),
            .memory = std::format("{:.1f}", measured.working_mb),
            .plan = describe(measured.plan)};
  state.SetIterationTime(measured.median_ms / 1e3);
  state.SetLabel(cells.plan);
  state.counters["working_mb"] = measured.working_mb;
  state.counters["estimated_groups"] = static_cast<double>(measured.plan.estimated_groups);
  state.counters["retries"] = measured.plan.retries;

  const std::optional<peer_time> peer = measured.peer || !at_target_size_ ? measured.peer : which.recorded_peer;
  std::optional<double> target_ms = at_target_size_ ? which.target_ms : std::nullopt;
  if (peer) {
    const std::string origin = measured.peer ? "measured" : "recorded";
    const double ratio = peer->ms / measured.median_ms;
    cells.peer = measured.peer ? std::format("{} {:.3f} {}", peer->name, peer->ms, origin)
                               : std::format("{} {:g} {}", peer->name, peer->ms, origin);
    cells.ratio = std::format("{:.2f}x", ratio);
    state.counters[origin + "_peer_ms"] = peer->ms;
    state.counters["ratio"] = ratio;
    if (which.target_over_peer) target_ms = peer->ms * *which.target_over_peer;
  }
  if (target_ms) {
    cells.target = std::format("{:.3g}{}", *target_ms, measured.median_ms > *target_ms ? " missed" : "");
    state.counters["target_ms"] = *target_ms;
  }
  print_row(cells);
}

void report::add_failure(benchmark::State& state, const bench_case& which, const std::string& reason) {
  ++failures_;
  state.SkipWithError(reason.c_str());
  print_row({.name = which.name, .ours = "FAILED", .plan = reason});
}

void report::print_row(const row& cells) const {
  std::cout << std::format("| {:<{}} | {:>8} | {:>22} | {:>6} | {:>12} | {:>10} | {} |\n", cells.name, name_width_,
                           cells.ours, cells.peer, cells.ratio, cells.target, cells.memory, cells.plan)
            << std::flush;
}

}  // namespace warpkey::bench
