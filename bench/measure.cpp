#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ratio>
#include <vector>

#include "warpkey/warpkey.hpp"
#include "workload.hpp"

namespace warpkey::bench {
namespace {

class counting_allocator final : public allocator {
 public:
  explicit counting_allocator(device where) : source_(default_allocator(where)) {}

  void* allocate(std::size_t bytes, stream_handle stream) override {
    void* memory = source_->allocate(bytes, stream);
    if (memory != nullptr) live_ += bytes;
    peak_ = std::max(peak_, live_);
    return memory;
  }

  void deallocate(void* memory, std::size_t bytes, stream_handle stream) noexcept override {
    live_ -= bytes;
    source_->deallocate(memory, bytes, stream);
  }

  [[nodiscard]] std::size_t peak() const { return peak_; }

 private:
  std::shared_ptr<allocator> source_;
  std::size_t live_ = 0;
  std::size_t peak_ = 0;
};

double working_megabytes(workload& work, device where, const tuning& overrides) {
  const auto counter = std::make_shared<counting_allocator>(where);
  context ctx = context::on(where, nullptr, counter);
  ctx.set_tuning(overrides);
  work.run(ctx);
  ctx.wait();
  return static_cast<double>(counter->peak() - work.result_bytes()) / 1e6;
}

int default_runs(std::int64_t rows) {
  if (rows >= 10'000'000) return 9;
  return rows >= 100'000 ? 101 : 301;
}

double median_ms(context& ctx, workload& work, int runs, const std::function<void(context&)>& call) {
  const auto time_once = [&] {
    work.reset(ctx);
    ctx.wait();
    const auto start = std::chrono::steady_clock::now();
    call(ctx);
    ctx.wait();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  };
  time_once();  // warms the pool and loads the kernels
  std::vector<double> times(runs);
  std::ranges::generate(times, time_once);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

measurement measure(workload& work, device where, const tuning& overrides, std::optional<int> runs) {
  context ctx = context::on(where);
  ctx.set_tuning(overrides);
  const int run_count = runs.value_or(default_runs(work.rows()));

  measurement measured;
  work.reset(ctx);
  measured.working_mb = working_megabytes(work, where, overrides);
  measured.median_ms = median_ms(ctx, work, run_count, [&](context& on) { work.run(on); });
  measured.plan = ctx.last_plan();
  try {
    work.check(ctx);
  } catch (const wrong_result& wrong) {
    measured.fault = wrong.what();
  }

  for (const peer_call& peer : where.kind == device_kind::cuda ? work.peers() : work.cpu_peers()) {
    const double ms = median_ms(ctx, work, run_count, peer.run);
    if (!measured.peer || ms < measured.peer->ms) measured.peer = {peer.name, ms};
  }
  return measured;
}

}  // namespace warpkey::bench
