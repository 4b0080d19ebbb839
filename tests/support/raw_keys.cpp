#include "raw_keys.hpp"

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <unordered_set>

#include "generate.hpp"

namespace warpkey::test {
namespace {

constexpr std::int64_t extreme_ids = 10;

uint128 top_bit(raw_type type) { return uint128{1} << ((8 * type.width) - 1); }

uint128 bits_of_id(raw_type type, std::int64_t id) {
  if (id >= extreme_ids) {
    random_source random(id);
    const uint128 high = random.next();
    return (high << 64U) | random.next();
  }
  const uint128 top = top_bit(type);
  const uint128 infinity = type.width == 4 ? 0x7f80'0000 : 0x7ff0'0000'0000'0000;
  const uint128 marker = type.width == 4 ? marker32 : marker64;
  const std::array<uint128, extreme_ids> extremes{0,       top,      top - 1,        ~uint128{0},  1,
                                                  top + 1, infinity, top + infinity, infinity + 1, marker};
  return extremes.at(id);
}

uint128 bits_of_real(raw_type type, double value) {
  if (type.kind != number_kind::floating) {
    return static_cast<int128>(value * 1000);
  }
  return type.width == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                         : std::bit_cast<std::uint64_t>(value);
}

uint128 ascending_bits(raw_type type, std::int64_t row, std::int64_t size) {
  if (type.kind == number_kind::floating) {
    return bits_of_real(type, static_cast<double>((2 * row) - size));
  }
  const uint128 top = top_bit(type);
  const uint128 rank = type.width <= 8 ? 2 * top * row / size : top / size * 2 * row;
  return type.kind == number_kind::signed_integer ? rank - top : rank;
}

uint128 shaped_bits(raw_type type, key_shape shape, std::int64_t row, std::int64_t size, random_source& random) {
  const auto fraction = [&] { return static_cast<double>(random.next() >> 11U) * 0x1p-53; };
  switch (shape) {
    case key_shape::uniform: return bits_of_id(type, random.below(INT64_MAX));
    case key_shape::sorted: return ascending_bits(type, row, size);
    case key_shape::reversed: return ascending_bits(type, size - 1 - row, size);
    case key_shape::all_equal: return bits_of_id(type, extreme_ids);
    case key_shape::few_valued: return bits_of_id(type, extreme_ids + random.below(7));
    case key_shape::thousandfold: return bits_of_id(type, extreme_ids + random.below(1 + (size / 1000)));
    case key_shape::zipf: return bits_of_id(type, extreme_ids + std::llround(std::pow(size, fraction())));
    case key_shape::two_clusters: return (random.one_in(2) ? 0 : top_bit(type) - size) + random.below(size);
    case key_shape::one_outlier: return row == size / 3 ? top_bit(type) / 2 : random.below(size);
    case key_shape::extremes: return bits_of_id(type, random.below(extreme_ids));
    case key_shape::reals: break;
  }
  return bits_of_real(type, fraction() + fraction() + fraction() - 1.5);
}

template <class BitsAt>
raw_array tabulate(raw_type type, std::int64_t size, const BitsAt& bits_at) {
  raw_array keys{type, std::string(size * type.width, '\0')};
  for (std::int64_t row = 0; row < size; ++row) {
    const uint128 bits = bits_at(row);
    std::memcpy(&keys.bytes[row * type.width], &bits, type.width);
  }
  return keys;
}

uint128 ordinal_of_real(double value) {
  constexpr uint128 zero = uint128{1} << 64U;
  if (std::isnan(value)) {
    return 2 * zero;
  }
  const auto magnitude = std::bit_cast<std::uint64_t>(std::abs(value));
  return value < 0 ? zero - magnitude : zero + magnitude;
}

}  // namespace

std::string to_string(key_shape shape) {
  constexpr std::array names{"uniform", "sorted",       "reversed",    "all equal", "few-valued", "thousandfold",
                             "Zipf",    "two clusters", "one outlier", "extremes",  "reals"};
  return names.at(static_cast<std::size_t>(shape));
}

raw_array shaped_keys(raw_type type, key_shape shape, std::int64_t size) {
  random_source random(size);
  return tabulate(type, size, [&](std::int64_t row) { return shaped_bits(type, shape, row, size, random); });
}

raw_array keys_of_ids(raw_type type, const numbers& ids) {
  return tabulate(type, std::ssize(ids), [&](std::int64_t row) { return bits_of_id(type, ids[row]); });
}

std::vector<uint128> ordinals(const raw_array& keys) {
  std::vector<uint128> result(keys.size());
  for (std::int64_t row = 0; row < std::ssize(result); ++row) {
    uint128 bits = 0;
    std::memcpy(&bits, keys.at(row), keys.type.width);
    if (keys.type.kind == number_kind::floating) {
      bits = ordinal_of_real(keys.type.width == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                                  : std::bit_cast<double>(static_cast<std::uint64_t>(bits)));
    }
    result[row] = keys.type.kind == number_kind::signed_integer ? bits ^ top_bit(keys.type) : bits;
  }
  return result;
}

numbers first_rows(const raw_array& keys) {
  const auto hash = [](uint128 key) { return static_cast<std::size_t>(key ^ (key >> 64U)); };
  std::unordered_set<uint128, decltype(hash)> seen(keys.size());
  const std::vector<uint128> values = ordinals(keys);
  numbers rows;
  for (std::int64_t row = 0; row < std::ssize(values); ++row) {
    if (seen.insert(values[row]).second) {
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace warpkey::test
