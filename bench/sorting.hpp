// The workloads that sort one array of keys. Like CUB's, they write to a second array.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "cub_sort.hpp"
#include "device_array.hpp"
#include "host_array.hpp"
#include "mix.hpp"
#include "order_check.hpp"
#include "warpkey/sort.hpp"
#include "workload.hpp"

namespace warpkey::bench {

/// The same for every order of the same keys.
template <class Keys>
std::uint64_t checksum(const Keys& keys) {
  std::uint64_t total = 0;
#pragma omp parallel for reduction(+ : total)
  for (std::int64_t row = 0; row < keys.size(); ++row) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &keys[row], sizeof(keys[row]));
    total += random_bits(sequence::values, bits);
  }
  return total;
}

template <class T>
class key_sort final : public workload {
 public:
  key_sort(context& ctx, const host_array<T>& keys)
      : checksum_(checksum(keys)), keys_(ctx, keys), sorted_(ctx, keys.size()) {}

  [[nodiscard]] std::int64_t rows() const override { return keys_.size(); }

  void run(context& ctx) override { sort(ctx, keys_.span(), sorted_.span()); }

  void check(context& ctx) const override {
    const auto sorted = sorted_.on_host(ctx);
    require_of_each_row(rows(), "is out of order",
                        [&](std::int64_t row) { return row == 0 || sorted[row - 1] <= sorted[row]; });
    if (checksum(sorted) != checksum_) throw wrong_result("the keys are not those of the input");
  }

  [[nodiscard]] std::vector<peer_call> peers() override {
    if constexpr (built_with_cuda) return {{"CUB", [this](context& ctx) { cub_sort(ctx, keys_, sorted_); }}};
    return {};
  }

 private:
  std::uint64_t checksum_;
  device_array<T> keys_;
  device_array<T> sorted_;
};

template <class T>
class key_argsort final : public workload {
 public:
  key_argsort(context& ctx, host_array<T> keys)
      : host_keys_(std::move(keys)), keys_(ctx, host_keys_), indices_(ctx, keys_.size()) {}

  [[nodiscard]] std::int64_t rows() const override { return keys_.size(); }

  void run(context& ctx) override { argsort(ctx, keys_.span(), indices_.span()); }

  void check(context& ctx) const override {
    const auto indices = indices_.on_host(ctx);
    check_stable_order(
        rows(), rows(), [&](std::int64_t place) { return indices[place]; },
        [&](std::int64_t row) { return host_keys_[row]; });
  }

 private:
  host_array<T> host_keys_;
  device_array<T> keys_;
  device_array<std::int32_t> indices_;
};

class largest_100 final : public workload {
 public:
  largest_100(context& ctx, host_array<std::uint64_t> keys)
      : host_keys_(std::move(keys)),
        keys_(ctx, host_keys_),
        top_(ctx, std::min<std::int64_t>(100, keys_.size())),
        indices_(ctx, top_.size()) {}

  [[nodiscard]] std::int64_t rows() const override { return keys_.size(); }

  void run(context& ctx) override { top_k(ctx, keys_.span(), top_.span(), indices_.span()); }

  void check(context& ctx) const override {
    const auto top = top_.on_host(ctx);
    const auto indices = indices_.on_host(ctx);
    check_stable_order(
        top.size(), rows(), [&](std::int64_t place) { return indices[place]; },
        [&](std::int64_t row) { return ~host_keys_[row]; });
    require_of_each_row(top.size(), "has another row's key",
                        [&](std::int64_t place) { return top[place] == host_keys_[indices[place]]; });
  }

 private:
  host_array<std::uint64_t> host_keys_;
  device_array<std::uint64_t> keys_;
  device_array<std::uint64_t> top_;
  device_array<std::int32_t> indices_;
};

}  // namespace warpkey::bench
