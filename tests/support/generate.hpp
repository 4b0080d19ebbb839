#pragma once

// Repeatable test data. A column is made in two steps: draw an id per row, then turn each id into a value.

#include <cstddef>
#include <cstdint>
#include <string>

#include "host_table.hpp"
#include "warpkey/sort_table.hpp"

namespace warpkey::test {

/// Hash tables mark empty slots with these values, which must still work as keys.
inline constexpr std::uint32_t marker32 = 0x9e3779b1;
inline constexpr std::uint64_t marker64 = 0x9e3779b97f4a7c15;

/// Gives the same numbers with every standard library, unlike `<random>`'s distributions.
class random_source {
 public:
  explicit random_source(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next();

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(next() % limit); }

  bool one_in(std::int64_t cases) { return below(cases) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[next() % choices.size()];
  }

 private:
  std::uint64_t state_;
};

/// In either direction, with nulls at either end.
sort_key random_key(random_source& random, const std::string& name);

/// 0, 1, 2 ...
numbers sequence(std::int64_t rows);

/// Uniform in [0, limit).
numbers random_ids(std::int64_t rows, std::int64_t limit, std::uint64_t seed = 1);

/// Makes about one id in `one_in` null.
numbers with_nulls(numbers ids, std::int64_t one_in = 8, std::uint64_t seed = 2);

/// Where the values of a column lie.
enum class spread : std::uint8_t {
  dense,      ///< consecutive numbers, some negative where the type allows; strings of at most 7 bytes
  moderate,   ///< finite, and small enough that no sum overflows; strings of at most 15 bytes
  scattered,  ///< the whole range, starting with its extremes, zeros, NaNs and markers; strings of at most 60 bytes
};

/// Equal ids give equal values, and different ids mostly different ones.
host_column make_column(std::string name, const data_type& type, const numbers& ids, spread where = spread::scattered);

}  // namespace warpkey::test
