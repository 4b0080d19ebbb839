#include "keys/sample.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpkey::detail {

sample_rows sample_rows::of(i64 population, i64 wanted) {
  return {.population = population,
          .count = std::min({population, wanted, most}),
          .bits = static_cast<u32>(std::bit_width(static_cast<u64>(population - 1) | 1))};
}

group_estimate estimate_groups(const key_frequencies& seen, const sample_rows& rows) {
  const auto sampled = static_cast<double>(rows.count);
  const auto unsampled = static_cast<double>(rows.population - rows.count);
  const double once = seen.once;

  // Chao's estimate of the keys not seen, for sampling without replacement. It is right for equally common keys.
  double unseen = 0;
  if (once > 0 && unsampled > 0) unseen = once * once / ((2.0 * seen.twice) + (once * sampled / unsampled));

  const double mean = sampled / (seen.distinct + unseen);
  const bool skewed = seen.commonest > mean + (6 * std::sqrt(mean)) + 4;
  // Under skew Chao's is only a lower bound. The upper one gives each unsampled row a singleton's chance of being new.
  if (skewed) unseen = std::sqrt(unseen * unsampled * once / sampled);

  const auto groups = static_cast<i64>(seen.distinct + unseen);
  return {.groups = std::clamp<i64>(groups, 1, rows.population), .is_sampled = true, .is_skewed = skewed};
}

}  // namespace warpkey::detail
