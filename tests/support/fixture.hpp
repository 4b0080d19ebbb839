#pragma once

// Runs a suite once per back end, or once per back end and strategy.

#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "expect.hpp"           // IWYU pragma: export
#include "generate.hpp"         // IWYU pragma: export
#include "transfer.hpp"         // IWYU pragma: export
#include "warpkey/warpkey.hpp"  // IWYU pragma: export

namespace warpkey::test {

struct target {
  device_kind kind = device_kind::cpu;
  strategy first_strategy = strategy::automatic;
};

/// For GoogleTest, which would otherwise print the bytes.
std::ostream& operator<<(std::ostream& out, const target& where);

/// Each strategy on each back end.
std::vector<target> targets(std::initializer_list<strategy> strategies);

std::vector<target> every_forced_strategy();
std::vector<target> only(device_kind kind);

/// Such as "cpu" or "cuda_local".
std::string target_name(const testing::TestParamInfo<target>& info);

/// `cudaStreamPerThread`, without CUDA's headers.
inline stream_handle per_thread_stream() { return std::bit_cast<stream_handle>(std::uintptr_t{2}); }

class backend_test : public testing::TestWithParam<target> {
 protected:
  void SetUp() override;

  context& ctx() { return *context_; }

  /// Another context with this test's back end and strategy.
  static context make_context(std::shared_ptr<allocator> memory = nullptr);

  static bool on_gpu() { return GetParam().kind == device_kind::cuda; }

  /// Applies the overrides on top of this test's strategy.
  void tune(tuning overrides);

  test_table upload(host_table rows, std::int64_t padding = 0);

 private:
  std::unique_ptr<context> context_;
};

}  // namespace warpkey::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define WARPKEY_SUITE(suite, target_list) \
  using suite = backend_test;             \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(target_list), target_name)
// NOLINTEND(bugprone-macro-parentheses)

#define WARPKEY_SUITE_PER_BACKEND(suite) WARPKEY_SUITE(suite, targets({strategy::automatic}))

#define WARPKEY_SUITE_PER_STRATEGY(suite) WARPKEY_SUITE(suite, every_forced_strategy())
