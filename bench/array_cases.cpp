#include "array_cases.hpp"

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "array_peers.hpp"
#include "device_array.hpp"
#include "mix.hpp"
#include "warpkey/algorithms.hpp"

namespace warpkey::bench {
namespace {

using std::int64_t;
using std::uint32_t;

/// Random values of the given bits, which start `offset` elements past an aligned address.
template <class T>
class array_workload : public workload {
 public:
  array_workload(context& ctx, int64_t rows, int64_t offset, uint128 bits = ~uint128{0})
      : offset_(offset),
        bits_(static_cast<T>(bits)),
        memory_(ctx, tabulate(offset + rows, [&](int64_t at) { return value(at - offset); })) {}

  [[nodiscard]] int64_t rows() const final { return memory_.size() - offset_; }

 protected:
  [[nodiscard]] T value(int64_t row) const { return static_cast<T>(random_bits(sequence::values, row)) & bits_; }

  [[nodiscard]] std::span<T> values() const { return memory_.span().subspan(offset_); }

  [[nodiscard]] T true_total() const {
    T total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int64_t row = 0; row < rows(); ++row) total += value(row);
    return total;
  }

 private:
  int64_t offset_;
  T bits_;
  device_array<T> memory_;
};

template <class T>
class reduce_on_device final : public array_workload<T> {
 public:
  reduce_on_device(context& ctx, int64_t rows, int64_t offset) : array_workload<T>(ctx, rows, offset), total_(ctx, 1) {}

  void run(context& ctx) override { reduce_async(ctx, this->values(), T{0}, plus{}, total_.data()); }

  void check(context& ctx) const override { require(total_.on_host(ctx)[0] == this->true_total(), "a wrong total"); }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if constexpr (built_with_cuda)
      return {{"CUB", [this](context& ctx) { cub_reduce(ctx, this->values(), total_.data()); }}};
    return {};
  }

 private:
  device_array<T> total_;
};

class reduce_to_host final : public array_workload<uint32_t> {
 public:
  reduce_to_host(context& ctx, int64_t rows, int64_t offset) : array_workload(ctx, rows, offset), peer_total_(ctx, 1) {}

  void run(context& ctx) override { total_ = reduce(ctx, values(), uint32_t{0}); }

  void check(context& /*ctx*/) const override { require(total_ == true_total(), "a wrong total"); }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if constexpr (built_with_cuda) {
      return {{"CUB", [this](context& ctx) { cub_reduce_to_host(ctx, values(), peer_total_.data()); }},
              {"Thrust", [this](context& ctx) { thrust_reduce(ctx, values()); }}};
    }
    return {};
  }

 private:
  uint32_t total_ = 0;
  device_array<uint32_t> peer_total_;
};

constexpr uint32_t half_range = 1U << 31;

class all_true final : public array_workload<uint32_t> {
 public:
  all_true(context& ctx, int64_t rows, int64_t offset) : array_workload(ctx, rows, offset, half_range - 1) {}

  void run(context& ctx) override { answer_ = all_of(ctx, values(), less_than(half_range)); }

  void check(context& /*ctx*/) const override { require(answer_, "a wrong answer"); }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if constexpr (built_with_cuda)
      return {{"Thrust", [this](context& ctx) { thrust_all_below(ctx, values(), half_range); }}};
    return {};
  }

 private:
  bool answer_ = false;
};

class prefix_sums final : public array_workload<uint32_t> {
 public:
  prefix_sums(context& ctx, int64_t rows, int64_t offset) : array_workload(ctx, rows, offset), output_(ctx, rows) {}

  void run(context& ctx) override { exclusive_scan(ctx, values(), output_.span()); }

  void check(context& ctx) const override {
    const auto sums = output_.on_host(ctx);
    require_of_each_row(rows(), "has a wrong sum",
                        [&](int64_t row) { return sums[row] == (row == 0 ? 0 : sums[row - 1] + value(row - 1)); });
  }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if constexpr (built_with_cuda)
      return {{"CUB", [this](context& ctx) { cub_exclusive_sum(ctx, values(), output_.span()); }}};
    return {};
  }

 private:
  device_array<uint32_t> output_;
};

/// Keeps about half of the values, and leaves the count on the device, as CUB does.
class selection_workload : public array_workload<uint32_t> {
 public:
  selection_workload(context& ctx, int64_t rows, int64_t offset, uint32_t bits)
      : array_workload(ctx, rows, offset, bits), kept_(ctx, rows), count_(ctx, 1) {}

 protected:
  template <class Keeps>
  void check_kept(context& ctx, const Keeps& keeps) const {
    const int64_t count = count_.on_host(ctx)[0];
    require(count == count_where(rows(), keeps), "a wrong count");
    const auto kept = kept_.on_host(ctx, count);
    for (int64_t row = 0, place = 0; place < count; ++row) {
      const bool is_kept = keeps(row);
      require(!is_kept | (kept[place] == value(row)), "a wrong value was kept");
      place += is_kept ? 1 : 0;
    }
  }

  device_array<uint32_t> kept_;
  device_array<int64_t> count_;
};

class lower_half final : public selection_workload {
 public:
  lower_half(context& ctx, int64_t rows, int64_t offset) : selection_workload(ctx, rows, offset, UINT32_MAX) {}

  void run(context& ctx) override { copy_if_async(ctx, values(), kept_.span(), less_than(half_range), count_.data()); }

  void check(context& ctx) const override {
    check_kept(ctx, [&](int64_t row) { return value(row) < half_range; });
  }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if constexpr (built_with_cuda) {
      return {
          {"CUB", [this](context& ctx) { cub_copy_below(ctx, values(), kept_.span(), half_range, count_.data()); }}};
    }
    return {};
  }
};

class runs_of_coin_flips final : public selection_workload {
 public:
  runs_of_coin_flips(context& ctx, int64_t rows, int64_t offset) : selection_workload(ctx, rows, offset, 1) {}

  void run(context& ctx) override { unique_consecutive_async(ctx, values(), kept_.span(), count_.data()); }

  void check(context& ctx) const override {
    check_kept(ctx, [&](int64_t row) { return row == 0 || value(row) != value(row - 1); });
  }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if constexpr (built_with_cuda)
      return {{"CUB", [this](context& ctx) { cub_unique(ctx, values(), kept_.span(), count_.data()); }}};
    return {};
  }
};

template <class Workload>
bench_case timed(const std::string& name, int power, std::optional<double> target_ms = {}, int64_t offset = 0) {
  return {.name = "array/" + name + (offset != 0 ? "/unaligned" : "") + "/n2^" + std::to_string(power),
          .target_ms = target_ms,
          .prepare = [=](workshop& shop) {
            return std::make_unique<Workload>(shop.ctx, shop.scaled(std::exp2(power)), offset);
          }};
}

/// CUB reduces at the memory's limit, so the aim is to stay level.
template <class T>
bench_case large_reduce(int64_t offset = 0) {
  bench_case level = timed<reduce_on_device<T>>("reduce/uint" + std::to_string(8 * sizeof(T)), 28, {}, offset);
  level.target_over_peer = 1.02;
  return level;
}

}  // namespace

std::vector<bench_case> array_cases() {
  return {
      large_reduce<std::uint8_t>(),
      large_reduce<std::uint8_t>(1),
      large_reduce<std::uint16_t>(),
      large_reduce<uint32_t>(),
      large_reduce<std::uint64_t>(),
      large_reduce<uint128>(),
      timed<reduce_to_host>("reduce_to_host/uint32", 16, 0.012),
      timed<reduce_to_host>("reduce_to_host/uint32", 20, 0.012),
      timed<all_true>("all_of/uint32", 20, 0.014),
      timed<all_true>("all_of/uint32", 28, 0.365),
      timed<prefix_sums>("exclusive_scan/uint32", 20),
      timed<prefix_sums>("exclusive_scan/uint32", 28, 0.85),
      timed<prefix_sums>("exclusive_scan/uint32", 28, 0.85, 1),
      timed<lower_half>("copy_if/uint32", 20),
      timed<lower_half>("copy_if/uint32", 28, 0.65),
      timed<runs_of_coin_flips>("unique_consecutive/uint32", 28),
  };
}

}  // namespace warpkey::bench
