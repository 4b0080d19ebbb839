#include "join_cases.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "device_array.hpp"
#include "mix.hpp"
#include "warpkey/warpkey.hpp"

namespace warpkey::bench {
namespace {

using std::int64_t;

struct join_shape {
  double build_rows;
  double probe_rows;
  join_kind how = join_kind::inner;
  /// The share of the probe rows that match.
  double hits = 1;
  /// The build rows of each key.
  int64_t copies = 1;
  bool is_dense = false;
};

/// The probe side is the left.
class index_join final : public workload {
 public:
  index_join(workshop& shop, const join_shape& shape)
      : shape_(shape),
        keys_(std::max<int64_t>(shop.scaled(shape.build_rows) / shape.copies, 1)),
        build_(shop.ctx, tabulate(keys_ * shape.copies, [&](int64_t row) { return key_of(row % keys_); })),
        probe_(shop.ctx, tabulate(shop.scaled(shape.probe_rows), [&](int64_t row) { return key_of(probe_id(row)); })) {}

  [[nodiscard]] int64_t rows() const override { return probe_.size(); }

  void reset(context& /*ctx*/) override { pairs_ = nullptr; }

  void run(context& ctx) override {
    pairs_ =
        std::make_unique<join_pairs>(join_indices(ctx, {{"k", probe_.span()}}, {{"k", build_.span()}}, {shape_.how}));
  }

  [[nodiscard]] std::size_t result_bytes() const override { return 4 * (pairs_->left.size() + pairs_->right.size()); }

  void check(context& ctx) const override {
    const column left = to_host(ctx, pairs_->left);
    const column right = to_host(ctx, pairs_->right);
    const auto lefts = left.values<std::int32_t>();
    const auto rights = right.values<std::int32_t>();
    const bool is_semi = shape_.how == join_kind::semi;
    require_of_each_row(left.size(), "is no match", [&](int64_t at) {
      return is_semi ? probe_id(lefts[at]) < keys_ : probe_id(lefts[at]) == rights[at] % keys_;
    });
    const int64_t expected =
        count_where(rows(), [&](int64_t row) { return probe_id(row) < keys_; }) * (is_semi ? 1 : shape_.copies);
    const table_view all{{"left", pairs_->left}, {"right", is_semi ? pairs_->left : pairs_->right}};
    if (left.size() != expected || distinct_count(ctx, all) != expected) throw wrong_result("lost or repeated pairs");
  }

 private:
  [[nodiscard]] int64_t key_of(int64_t id) const {
    return shape_.is_dense ? id : static_cast<int64_t>(mix<64>::apply(id));
  }

  [[nodiscard]] int64_t probe_id(int64_t row) const {
    const auto id = static_cast<int64_t>(random_bits(sequence::ids, row) % keys_);
    return random_fraction(sequence::hot_rows, row) < shape_.hits ? id : id + keys_;
  }

  join_shape shape_;
  int64_t keys_;
  device_array<int64_t> build_;
  device_array<int64_t> probe_;
  std::unique_ptr<join_pairs> pairs_;
};

bench_case timed(const std::string& name, const join_shape& shape, std::optional<double> recorded_ms = {},
                 std::optional<double> target_ms = {}) {
  return {.name = name + "/b" + short_number(shape.build_rows) + "/p" + short_number(shape.probe_rows),
          .recorded_peer = recorded_ms ? std::optional(peer_time{"libcudf", *recorded_ms}) : std::nullopt,
          .target_ms = target_ms,
          .prepare = [=](workshop& shop) { return std::make_unique<index_join>(shop, shape); }};
}

}  // namespace

std::vector<bench_case> join_cases() {
  using enum join_kind;
  std::vector cases{
      timed("join/inner", {1e5, 1e8}, 3.86, 1.7),
      timed("join/inner", {1e6, 1e8}, 4.47, 2.1),
      timed("join/inner", {1e7, 1e8}, 10.0, 4.4),
      timed("join/inner", {1e8, 1e8}, 19.3, 7.8),
      timed("join/inner", {1e4, 1e5}, 0.083, 0.040),
      timed("join/semi", {1e6, 1e8, semi, 0.5}, 3.79, 1.6),
      timed("join/semi", {1e7, 1e8, semi, 0.5}, 6.19, 3.0),

      timed("sweep/join/inner/half_match", {1e6, 1e8, inner, 0.5}),
      timed("sweep/join/inner/dense", {1e6, 1e8, inner, 1, 1, true}),
      timed("sweep/join/inner/4_copies", {1e7, 2e7, inner, 1, 4}),
      timed("sweep/join/inner/16_keys", {1e7, 2e7, inner, 5e-6, 625'000}),
  };
  for (const auto& [prefix, rows, keys] : curve_points()) cases.push_back(timed(prefix + "join/inner", {keys, rows}));
  return cases;
}

}  // namespace warpkey::bench
