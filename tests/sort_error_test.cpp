// Bad arrays give sort and the by-key operators a typed error that names the argument.

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "support/fixture.hpp"

namespace warpkey::test {
namespace {

class array_error_test : public backend_test {
 protected:
  /// Separate int32 arrays of ten, each with room behind it.
  void SetUp() override {
    backend_test::SetUp();
    if (!IsSkipped()) {
      memory_ = ctx().allocate(1000);
      const std::span all(memory_.data<std::int32_t>(), 250);
      keys = all.subspan(0, 10);
      values = all.subspan(40, 10);
      out_keys = all.subspan(80, 10);
      out_values = all.subspan(120, 10);
      count = memory_.data<std::int64_t>() + 100;
    }
  }

  static output_array shifted(std::span<std::int32_t> array) { return std::span(array.data() + 1, array.size()); }

  template <class T>
  static output_array as(std::span<std::int32_t> array) {
    return std::span(reinterpret_cast<T*>(array.data()), array.size());
  }

  /// Sort and both forms of distinct have the same rules for their four arrays.
  template <class Error>
  void expect_pairs_refused(input_array in_keys, input_array in_values, output_array to_keys, output_array to_values,
                            const std::string& word) {
    expect_error(is<Error>, [&] { sort_pairs(ctx(), in_keys, in_values, to_keys, to_values); }, {word});
    expect_error(is<Error>, [&] { distinct_by_key(ctx(), in_keys, in_values, to_keys, to_values); }, {word});
    expect_error(is<Error>, [&] { distinct_by_key_async(ctx(), in_keys, in_values, to_keys, to_values, count); },
                 {word});
  }

  std::span<std::int32_t> keys, values, out_keys, out_values;
  std::int64_t* count = nullptr;

 private:
  buffer memory_;
};

using SortErrors = array_error_test;
INSTANTIATE_TEST_SUITE_P(, SortErrors, testing::ValuesIn(targets({strategy::automatic})), target_name);

TEST_P(SortErrors, Overlap) {
  expect_error(is<invalid_argument>, [&] { sort(ctx(), keys, shifted(keys)); }, {"overlap"});
  expect_error(is<invalid_argument>, [&] { sort_pairs(ctx(), keys, keys); }, {"overlap"});
  expect_error(is<invalid_argument>, [&] { argsort(ctx(), keys, shifted(keys)); }, {"overlap"});
  expect_error(is<invalid_argument>, [&] { top_k(ctx(), keys, keys.first(3)); }, {"overlap"});
  expect_error(is<invalid_argument>, [&] { top_k(ctx(), keys, out_keys, out_keys); }, {"overlap"});
  expect_pairs_refused<invalid_argument>(keys, values, shifted(keys), out_values, "overlap");
  expect_pairs_refused<invalid_argument>(keys, values, out_keys, shifted(values), "overlap");
  expect_pairs_refused<invalid_argument>(keys, values, out_keys, out_keys, "overlap");
  expect_pairs_refused<invalid_argument>(keys, values, values, keys, "overlap");
}

TEST_P(SortErrors, Lengths) {
  expect_error(is<invalid_argument>, [&] { sort(ctx(), keys, out_keys.first(9)); }, {"sorted_keys", "9", "10"});
  expect_error(is<invalid_argument>, [&] { argsort(ctx(), keys, out_keys.first(9)); }, {"indices", "9", "10"});
  expect_error(is<invalid_argument>, [&] { top_k(ctx(), keys.first(9), out_keys); }, {"9", "10"});
  expect_error(is<invalid_argument>, [&] { top_k(ctx(), keys, out_keys.first(3), out_values.first(2)); }, {"indices"});
  expect_pairs_refused<invalid_argument>(keys, values.first(9), out_keys, out_values, "values");
  expect_pairs_refused<invalid_argument>(keys, values, out_keys.first(9), out_values, "_keys");
  expect_pairs_refused<invalid_argument>(keys, values, out_keys, out_values.first(9), "_values");
  expect_error(is<invalid_argument>, [&] { reduce_by_key(ctx(), keys, values.first(9), agg::sum); }, {"9", "10"});
}

TEST_P(SortErrors, Types) {
  using bytes = std::array<char, 4>;
  expect_error(is<type_error>, [&] { sort(ctx(), as<bytes>(keys)); }, {"keys"});
  expect_error(is<type_error>, [&] { sort(ctx(), keys, as<float>(out_keys)); }, {"sorted_keys"});
  expect_error(is<type_error>, [&] { argsort(ctx(), keys, as<float>(out_keys)); }, {"indices"});
  expect_error(is<type_error>, [&] { argsort(ctx(), keys, as<std::int16_t>(out_keys)); }, {"indices"});
  expect_error(is<type_error>, [&] { top_k(ctx(), keys, as<std::uint32_t>(out_keys)); }, {"top_keys"});
  expect_pairs_refused<type_error>(as<bytes>(keys), values, as<bytes>(out_keys), out_values, "keys");
  expect_pairs_refused<type_error>(keys, values, as<float>(out_keys), out_values, "_keys");
  expect_pairs_refused<type_error>(keys, values, out_keys, as<std::int64_t>(out_values), "_values");
  expect_error(is<type_error>, [&] { reduce_by_key(ctx(), keys, as<bytes>(values), agg::sum); }, {"values"});
  expect_error(is<type_error>, [&] { reduce_by_key(ctx(), as<int128>(keys), values, agg::sum); }, {"keys"});
}

TEST_P(SortErrors, NullPointers) {
  const output_array nowhere(nullptr, 10, 4, number_kind::signed_integer);
  expect_error(is<invalid_argument>, [&] { sort(ctx(), nowhere); }, {"keys"});
  expect_pairs_refused<invalid_argument>(keys, nowhere, out_keys, out_values, "values");
  expect_error(is<invalid_argument>, [&] { distinct_by_key_async(ctx(), keys, values, out_keys, out_values, nullptr); },
               {"count"});
}

TEST_P(SortErrors, TooManyElements) {
  const output_array endless(keys.data(), std::int64_t{1} << 31U, 1, number_kind::unsigned_integer);
  expect_error(is<limit_error>, [&] { sort(ctx(), endless); }, {});
}

using GpuSortErrors = array_error_test;
INSTANTIATE_TEST_SUITE_P(, GpuSortErrors, testing::ValuesIn(only(device_kind::cuda)), target_name);

TEST_P(GpuSortErrors, HostPointers) {
  std::array<std::int32_t, 10> storage{};
  const std::span<std::int32_t> host(storage);
  std::int64_t host_count = 0;
  expect_error(is<invalid_argument>, [&] { sort(ctx(), host); }, {"keys", "host"});
  expect_error(is<invalid_argument>, [&] { argsort(ctx(), keys, host); }, {"indices", "host"});
  expect_error(is<invalid_argument>, [&] { top_k(ctx(), keys, host); }, {"top_keys", "host"});
  expect_pairs_refused<invalid_argument>(keys, host, out_keys, out_values, "host");
  expect_pairs_refused<invalid_argument>(keys, values, out_keys, host, "host");
  expect_error(is<invalid_argument>,
               [&] { distinct_by_key_async(ctx(), keys, values, out_keys, out_values, &host_count); },
               {"count", "host"});
}

}  // namespace
}  // namespace warpkey::test
