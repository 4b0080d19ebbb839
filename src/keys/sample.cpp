#include "keys/sample.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace warpkey::detail {
namespace {

/// The keys that `growth` times the sample would add under Zipf's law. If the key of rank r is expected c / r times,
/// c / 2 keys are seen twice, and c (ln(keys / c) - gamma) once.
double unseen_in_tail(double once, double twice, double growth) {
  const double c = 2 * std::max(twice, 1.0);
  const double depth = (once / c) + std::numbers::egamma;
  const double reached = std::min(std::log(growth), depth);
  return c * ((std::exp(reached) * (depth - reached + 1)) - (depth + 1));
}

}  // namespace

sample_rows sample_rows::of(i64 population, i64 wanted) {
  return {.population = population,
          .count = std::min({population, wanted, most}),
          .bits = static_cast<u32>(std::bit_width(static_cast<u64>(population - 1) | 1))};
}

group_estimate estimate_groups(const key_frequencies& seen, const sample_rows& rows) {
  const auto sampled = static_cast<double>(rows.count);
  const auto unsampled = static_cast<double>(rows.population - rows.count);
  const double once = seen.once;
  const double twice = seen.twice;

  // Chao's estimate of the keys not seen, for sampling without replacement. It is right if they are equally common.
  const auto unseen_given = [&](double pairs) {
    return once > 0 && unsampled > 0 ? once * once / ((2 * pairs) + (once * sampled / unsampled)) : 0;
  };
  double unseen = unseen_given(twice);
  // The number of pairs is a Poisson count, whose root has a standard deviation of a half. Leaving out the correction
  // for the rows already seen allows for keys whose own counts are random.
  const double fewest_pairs = std::pow(std::max(std::sqrt(twice) - 1.5, 0.1), 2);
  double most_unseen = std::clamp(once * once / (2 * fewest_pairs), unseen, unseen_given(0));

  const double mean = sampled / (seen.distinct + unseen);
  const bool is_skewed = seen.commonest > mean + (6 * std::sqrt(mean)) + 4;
  const double thrice_if_even = 2 * twice * twice / (3 * std::max(once, 1.0));
  const bool has_long_tail = is_skewed && seen.thrice > thrice_if_even + (4 * std::sqrt(thrice_if_even)) + 2;
  if (has_long_tail) {
    // Under a long tail Chao's is only a lower bound. The upper one gives every row a singleton's chance of being new.
    most_unseen = unseen_given(0);
    unseen = std::clamp(unseen_in_tail(once, twice, 1 + (unsampled / sampled)), unseen, most_unseen);
  }

  const auto with = [&](double more) {
    return std::clamp<i64>(static_cast<i64>(seen.distinct + more), 1, rows.population);
  };
  return {.groups = with(unseen),
          .most = with(most_unseen),
          .is_sampled = true,
          .is_skewed = is_skewed,
          .has_long_tail = has_long_tail};
}

}  // namespace warpkey::detail
