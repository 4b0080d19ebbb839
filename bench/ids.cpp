#include "ids.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "host_array.hpp"
#include "mix.hpp"

namespace warpkey::bench {
namespace {

std::int64_t uniform_id(std::int64_t row, std::int64_t keys) {
  return static_cast<std::int64_t>(random_fraction(sequence::ids, row) * static_cast<double>(keys));
}

/// Rounds a draw from the density 1/x. Starting it at exp(-gamma) puts every rank within 3% of its exact share.
std::int64_t zipf_id(std::int64_t row, std::int64_t keys, double harmonic_sum) {
  const double draw = std::exp((random_fraction(sequence::ids, row) * harmonic_sum) - std::numbers::egamma);
  // Scatters the frequent ids, so that the threads computing the reference share them.
  constexpr std::int64_t prime_above_any_count = 4'294'967'291;
  return std::llround(draw) * prime_above_any_count % keys;
}

template <class Function>
id_array draw_with_nulls(const id_spec& spec, const Function& id_at) {
  return tabulate(spec.rows, [&](std::int64_t row) {
    const bool null = spec.null_share > 0 && random_fraction(sequence::null_keys, row) < spec.null_share;
    return static_cast<std::uint32_t>(null ? spec.keys : id_at(row));
  });
}

}  // namespace

id_spec id_spec::scaled(double factor) const {
  id_spec result = *this;
  result.rows = std::max<std::int64_t>(1, std::llround(static_cast<double>(rows) * factor));
  result.keys = std::min(keys, result.rows);
  return result;
}

id_array draw_ids(const id_spec& spec) {
  const std::int64_t keys = spec.keys;
  switch (spec.shape) {
    case distribution::uniform: break;
    case distribution::zipf: {
      const double harmonic_sum = std::log(static_cast<double>(keys) + 0.5) + std::numbers::egamma;
      return draw_with_nulls(spec, [&](std::int64_t row) { return zipf_id(row, keys, harmonic_sum); });
    }
    case distribution::one_hot_key:
      return draw_with_nulls(spec, [&](std::int64_t row) {
        return random_fraction(sequence::hot_rows, row) < 0.5 ? keys / 2 : uniform_id(row, keys);
      });
    case distribution::sorted_runs:
      return draw_with_nulls(spec, [&](std::int64_t row) { return row * keys / spec.rows; });
    case distribution::few_then_many: {
      const std::int64_t few = std::min<std::int64_t>(100, keys);
      return draw_with_nulls(spec, [&](std::int64_t row) { return uniform_id(row, row < spec.rows / 2 ? few : keys); });
    }
  }
  return draw_with_nulls(spec, [&](std::int64_t row) { return uniform_id(row, keys); });
}

}  // namespace warpkey::bench
