#include "fixture.hpp"

#include <utility>

namespace warpkey::test {

std::vector<target> targets(std::initializer_list<strategy> strategies) {
  std::vector<target> all;
  for (const device_kind kind : {device_kind::cpu, device_kind::cuda}) {
    for (const strategy first : strategies) {
      all.push_back({kind, first});
    }
  }
  return all;
}

std::vector<target> every_forced_strategy() {
  return targets({strategy::direct, strategy::local, strategy::global, strategy::partitioned});
}

std::vector<target> only(device_kind kind) { return {{kind}}; }

std::ostream& operator<<(std::ostream& out, const target& where) {
  out << (where.kind == device_kind::cpu ? "cpu" : "cuda");
  return where.first_strategy == strategy::automatic ? out : out << '_' << to_string(where.first_strategy);
}

std::string target_name(const testing::TestParamInfo<target>& info) { return testing::PrintToString(info.param); }

void backend_test::SetUp() {
  if (on_gpu() && cuda_device_count() == 0) {
    GTEST_SKIP() << "there is no GPU, or this build has no CUDA back end";
  }
  context_ = std::make_unique<context>(make_context());
}

context backend_test::make_context(std::shared_ptr<allocator> memory) {
  // Fixed, so that every machine merges the work of several threads, and odd, so that rows divide unevenly.
  constexpr int threads = 3;
  context result = on_gpu() ? context::cuda(nullptr, std::move(memory)) : context::cpu(threads, std::move(memory));
  result.set_tuning({.first_strategy = GetParam().first_strategy});
  return result;
}

void backend_test::tune(tuning overrides) {
  overrides.first_strategy = GetParam().first_strategy;
  ctx().set_tuning(overrides);
}

test_table backend_test::upload(host_table rows, std::int64_t padding) { return {ctx(), std::move(rows), padding}; }

}  // namespace warpkey::test
