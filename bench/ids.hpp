// Every row draws an id, its key follows from the id, and expected results are arrays indexed by id.
#pragma once

#include <cstdint>

#include "host_array.hpp"

namespace warpkey::bench {

using id_array = host_array<std::uint32_t>;

enum class distribution : std::uint8_t {
  uniform,
  zipf,           ///< with exponent 1
  one_hot_key,    ///< one key holds half the rows, and the rest are uniform
  sorted_runs,    ///< equal keys are neighbours
  few_then_many,  ///< the first half of the rows has only 100 keys
};

struct id_spec {
  std::int64_t rows = 0;
  /// Ids lie in [0, keys). The id `keys` itself is the null key.
  std::int64_t keys = 0;
  distribution shape = distribution::uniform;
  double null_share = 0;

  /// With fewer rows, and never more keys than rows.
  [[nodiscard]] id_spec scaled(double factor) const;
};

id_array draw_ids(const id_spec& spec);

}  // namespace warpkey::bench
