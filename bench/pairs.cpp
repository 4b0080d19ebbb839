#include "pairs.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cub_sort.hpp"
#include "device_array.hpp"
#include "order_check.hpp"
#include "reference.hpp"
#include "sort_keys.hpp"
#include "warpkey/by_key.hpp"
#include "warpkey/sort.hpp"

namespace warpkey::bench {
namespace {

/// Each value is its row's number, scrambled over all 64 bits, so a result says where each pair came from.
class pair_workload : public workload {
 public:
  pair_workload(context& ctx, std::int64_t rows, std::int64_t key_count)
      : ids_(draw_ids(rows, key_count)),
        input_{{ctx, spread_over_range<std::uint64_t>(ids_)},
               {ctx, tabulate(rows, [](std::int64_t row) { return mix<64>::apply(row); })}},
        output_{{ctx, rows}, {ctx, rows}} {}

  [[nodiscard]] std::int64_t rows() const final { return ids_.size(); }

 protected:
  [[nodiscard]] std::uint64_t key_of(std::int64_t row) const { return mix<64>::apply(ids_[row]); }

  /// The input rows of the first `count` output pairs, each checked to be whole.
  [[nodiscard]] host_array<std::int64_t> source_rows(context& ctx, std::int64_t count) const {
    const auto keys = output_.keys.on_host(ctx, count);
    const auto values = output_.values.on_host(ctx, count);
    auto sources =
        tabulate(count, [&](std::int64_t place) { return static_cast<std::int64_t>(mix<64>::undo(values[place])); });
    require_of_each_row(count, "is no pair of the input", [&](std::int64_t place) {
      return sources[place] >= 0 && sources[place] < rows() && keys[place] == key_of(sources[place]);
    });
    return sources;
  }

  id_array ids_;
  device_pairs input_;
  device_pairs output_;
};

class pair_sort final : public pair_workload {
 public:
  using pair_workload::pair_workload;

  void run(context& ctx) override {
    sort_pairs(ctx, input_.keys.span(), input_.values.span(), output_.keys.span(), output_.values.span());
  }

  void check(context& ctx) const override {
    const auto sources = source_rows(ctx, rows());
    check_stable_order(
        rows(), rows(), [&](std::int64_t place) { return sources[place]; },
        [&](std::int64_t row) { return key_of(row); });
  }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if constexpr (built_with_cuda) return {{"CUB", [this](context& ctx) { cub_sort_pairs(ctx, input_, output_); }}};
    return {};
  }
};

class first_pairs final : public pair_workload {
 public:
  first_pairs(context& ctx, std::int64_t rows, std::int64_t key_count)
      : pair_workload(ctx, rows, key_count), key_count_(key_count) {}

  void run(context& ctx) override {
    kept_ = distinct_by_key(ctx, input_.keys.span(), input_.values.span(), output_.keys.span(), output_.values.span());
  }

  void check(context& ctx) const override {
    const per_id<std::int32_t> first_row = reference(ids_, key_count_, {}).first_row;
    const std::int64_t present =
        count_where(key_count_, [&](std::int64_t id) { return first_row[id] != reference::absent; });
    if (kept_ != present) throw wrong_result(std::to_string(kept_) + " pairs for " + std::to_string(present) + " keys");
    const auto sources = source_rows(ctx, kept_);
    require_of_each_row(kept_, "is not the next key's first pair", [&](std::int64_t place) {
      return first_row[ids_[sources[place]]] == sources[place] && (place == 0 || sources[place - 1] < sources[place]);
    });
  }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if constexpr (built_with_cuda) {
      return {{"CUB", [this](context& ctx) { cub_sort_then_unique(ctx, input_, output_); }}};
    }
    return {};
  }

 private:
  std::int64_t key_count_;
  std::int64_t kept_ = 0;
};

}  // namespace

std::unique_ptr<workload> make_pair_sort(context& ctx, std::int64_t rows) {
  return std::make_unique<pair_sort>(ctx, rows, key_per_row);
}

std::unique_ptr<workload> make_distinct_by_key(context& ctx, std::int64_t rows) {
  return std::make_unique<first_pairs>(ctx, rows, std::max<std::int64_t>(1, rows * 28 / 100));
}

}  // namespace warpkey::bench
