#include "table_sorting.hpp"

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host_column.hpp"
#include "keys.hpp"
#include "order_check.hpp"
#include "sort_keys.hpp"
#include "warpkey/copy.hpp"
#include "warpkey/sort_table.hpp"

namespace warpkey::bench {
namespace {

/// Orders by every column. `KeyOf` gives a row's values on the host.
template <class KeyOf>
class table_argsort final : public table_workload {
 public:
  table_argsort(table input, KeyOf key_of) : input_(std::move(input)), key_of_(std::move(key_of)) {
    for (const std::string& name : input_.view().names()) by_.push_back({name});
  }

  [[nodiscard]] std::int64_t rows() const override { return input_.rows(); }

 private:
  [[nodiscard]] table compute(context& ctx) const override { return table_of("row", argsort(ctx, input_, by_)); }

  void check_host_copy(const table_view& result) const override {
    if (result.rows() != rows()) throw wrong_result(std::to_string(result.rows()) + " rows came back");
    const auto indices = result["row"].values<std::int32_t>();
    check_stable_order(rows(), rows(), [&](std::int64_t place) { return indices[place]; }, key_of_);
  }

  table input_;
  KeyOf key_of_;
  std::vector<sort_key> by_;
};

template <class KeyOf>
std::unique_ptr<workload> make_argsort(table input, KeyOf key_of) {
  return std::make_unique<table_argsort<KeyOf>>(std::move(input), std::move(key_of));
}

}  // namespace

std::unique_ptr<workload> make_two_column_argsort(context& ctx, std::int64_t rows) {
  auto major = tabulate(rows, [](std::int64_t row) {
    return static_cast<std::int32_t>(mix<32>::apply(random_bits(sequence::values, row) % 1000));
  });
  auto minor = spread_keys<std::int64_t>()(rows);
  table input = from_host(ctx, {{"major", span_of(major)}, {"minor", span_of(minor)}});
  return make_argsort(std::move(input), [major = std::move(major), minor = std::move(minor)](std::int64_t row) {
    return std::pair(major[row], minor[row]);
  });
}

std::unique_ptr<workload> make_string_argsort(context& ctx, std::int64_t rows) {
  const id_spec drawn{.rows = rows, .keys = rows};
  table input = encode_keys(ctx, {.columns = {encoding::string_8_to_24}}, drawn, draw_ids(drawn));
  column strings = to_host(ctx, input.columns().front().values);
  return make_argsort(std::move(input), [strings = std::move(strings)](std::int64_t row) {
    const auto* offsets = strings.buffers().offsets.data<std::int32_t>();
    const auto* bytes = strings.buffers().data.data<char>();
    return std::string_view(bytes + offsets[row], bytes + offsets[row + 1]);
  });
}

}  // namespace warpkey::bench
