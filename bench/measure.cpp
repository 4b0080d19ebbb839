#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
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

/// What the rows need, so that room to spare in a result counts as working memory.
std::size_t output_bytes(const table& result) {
  const auto rows = static_cast<std::size_t>(result.rows());
  std::size_t bytes = 0;
  for (const auto& [name, values] : result.columns()) {
    const auto width = static_cast<std::size_t>(byte_width(values.type()));
    bytes += width != 0 ? rows * width : values.buffers().data.size();
    bytes += rows * static_cast<std::size_t>(offset_width(values.type()));
    bytes += std::min(values.buffers().validity.size(), (rows + 7) / 8);
  }
  return bytes;
}

double working_megabytes(const workload& work, device where, const tuning& overrides) {
  const auto counter = std::make_shared<counting_allocator>(where);
  context ctx = context::on(where, nullptr, counter);
  ctx.set_tuning(overrides);
  const table result = work.run(ctx);
  ctx.wait();
  return static_cast<double>(counter->peak() - output_bytes(result)) / 1e6;
}

int default_runs(std::int64_t rows) {
  if (rows >= 10'000'000) return 9;
  return rows >= 100'000 ? 101 : 301;
}

}  // namespace

measurement measure(const workload& work, device where, const tuning& overrides, std::optional<int> runs) {
  measurement measured;
  measured.working_mb = working_megabytes(work, where, overrides);

  context ctx = context::on(where);
  ctx.set_tuning(overrides);
  table result = work.run(ctx);  // warms up

  std::vector<double> times(runs.value_or(default_runs(work.rows())));
  for (double& time : times) {
    result = {};
    ctx.wait();
    const auto start = std::chrono::steady_clock::now();
    result = work.run(ctx);
    ctx.wait();
    time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  measured.median_ms = times[times.size() / 2];
  measured.plan = ctx.last_plan();

  try {
    work.check(to_host(ctx, result.view()));
  } catch (const wrong_result& wrong) {
    measured.fault = wrong.what();
  }
  return measured;
}

}  // namespace warpkey::bench
