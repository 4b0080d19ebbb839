#include "sort_cases.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pairs.hpp"
#include "sort_keys.hpp"
#include "sorting.hpp"
#include "table_sorting.hpp"
#include "voxels.hpp"

namespace warpkey::bench {
namespace {

using std::int64_t;
using std::uint64_t;

/// Takes the number of rows.
using factory = std::function<std::unique_ptr<workload>(context&, int64_t)>;

template <class Workload, class Source>
factory of(Source keys) {
  return [keys = std::move(keys)](context& ctx, int64_t rows) { return std::make_unique<Workload>(ctx, keys(rows)); };
}

bench_case timed(const std::string& name, double rows, const factory& make, std::optional<double> target_ms = {},
                 std::optional<peer_time> recorded_peer = {}) {
  return {.name = name + "/n" + short_number(rows),
          .recorded_peer = std::move(recorded_peer),
          .target_ms = target_ms,
          .prepare = [=](workshop& shop) { return make(shop.ctx, shop.scaled(rows)); }};
}

}  // namespace

std::vector<bench_case> sort_cases() {
  using sort_uint64 = key_sort<uint64_t>;
  using argsort_int64 = key_argsort<int64_t>;
  const factory uniform = of<sort_uint64>(spread_keys<uint64_t>());
  std::vector cases{
      timed("sort/uint64", 1e8, uniform, 2.8),
      timed("sort/uint64", 1e6, uniform, 0.07),
      timed("sort/uint32", 1e8, of<key_sort<std::uint32_t>>(spread_keys<std::uint32_t>()), 1.5),
      timed("sort/pairs/uint64", 1e8, make_pair_sort, 5.5),
      timed("argsort/int64", 1e8, of<argsort_int64>(spread_keys<int64_t>()), 4.2, {{"libcudf", 9.19}}),
      timed("argsort/int32_int64", 1e8, make_two_column_argsort, 9, {{"libcudf", 148}}),
      timed("argsort/string", 1e7, make_string_argsort, 3, {{"libcudf", 40.5}}),
      timed("bykey/distinct/uint64", 110'000, make_distinct_by_key, 0.05),
      timed("bykey/distinct/uint64", 1e8, make_distinct_by_key, 6.0),
      timed("voxel/centroid/float32", 110'000, make_voxel_centroids, 0.07, {{"PyTorch", 0.318}}),
      timed("voxel/centroid/float32", 1e7, make_voxel_centroids, 1.3, {{"PyTorch", 3.28}}),

      timed("sweep/sort/uint64/sorted", 1e8, of<sort_uint64>(ascending_keys)),
      timed("sweep/sort/uint64/reversed", 1e8, of<sort_uint64>(descending_keys)),
      timed("sweep/sort/uint64/zipf", 1e8, of<sort_uint64>(spread_keys<uint64_t>(key_per_row, distribution::zipf))),
      timed("sweep/sort/uint64/dense", 1e8, of<sort_uint64>(dense_keys)),
      timed("sweep/sort/float64/uniform", 1e8, of<key_sort<double>>(uniform_reals<double>)),
      timed("sweep/sort/float64/normal", 1e8, of<key_sort<double>>(normal_reals)),
      timed("sweep/sort/float32/uniform", 1e8, of<key_sort<float>>(uniform_reals<float>)),
      timed("sweep/sort/float32/normal", 1e8, of<key_sort<float>>([](int64_t rows) {
              const host_array<double> wide = normal_reals(rows);
              return tabulate(rows, [&](int64_t row) { return static_cast<float>(wide[row]); });
            })),
      timed("sweep/sort/float32/uniform", 1e6, of<key_sort<float>>(uniform_reals<float>)),
      timed("sweep/sort/uint8", 1e8, of<key_sort<std::uint8_t>>(spread_keys<std::uint8_t>(256))),
      timed("sweep/argsort/float64/uniform", 1e8, of<key_argsort<double>>(uniform_reals<double>)),
      timed("sweep/top100/uint64", 1e8, of<largest_100>(spread_keys<uint64_t>())),
  };
  for (const auto& [prefix, rows, keys] : curve_points()) {
    const auto count = static_cast<int64_t>(keys);
    cases.emplace_back(timed(prefix + "sort/uint64", rows, of<sort_uint64>(spread_keys<uint64_t>(count)))).name +=
        "/k" + short_number(keys);
    cases.emplace_back(timed(prefix + "argsort/int64", rows, of<argsort_int64>(spread_keys<int64_t>(count)))).name +=
        "/k" + short_number(keys);
  }
  return cases;
}

}  // namespace warpkey::bench
