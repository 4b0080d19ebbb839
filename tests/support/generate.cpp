#include "generate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace warpkey::test {
namespace {

/// Few letters and a shared prefix make strings that differ only late, or only in trailing NULs.
std::string make_bytes(const data_type& type, random_source& random, spread where) {
  constexpr std::array<std::int64_t, 3> longest{7, 15, 60};
  const std::int64_t length =
      type.id == type_id::fixed_binary ? type.width : random.below(longest.at(static_cast<std::size_t>(where)) + 1);
  std::string bytes(length, 'p');
  for (std::int64_t i = random.one_in(2) ? 0 : std::max<std::int64_t>(length - 3, 0); i < length; ++i) {
    bytes[i] = random.pick({'\0', 'a', 'p', '\x7f', '\x80', '\xff'});
  }
  return bytes;
}

int128 random_bits(random_source& random, unsigned bits) {
  const __uint128_t high = random.next();
  return static_cast<int128>(((high << 64U) | random.next()) >> (128 - bits));
}

int128 power_of_two(unsigned exponent) { return static_cast<int128>(__uint128_t{1} << exponent); }

std::string make_float(const data_type& type, std::int64_t id, random_source& random, spread where) {
  const bool half = type.id == type_id::float16;
  const unsigned bits = 8 * cell_width(type);
  const int128 sign = power_of_two(bits - 1);
  if (where == spread::scattered) {
    const unsigned fraction_bits = bits == 64 ? 52 : bits == 32 ? 23 : 10;
    const int128 infinity = sign - power_of_two(fraction_bits);
    const int128 marker = bits == 64 ? marker64 : marker32;
    const std::array<int128, 9> edges{0, sign, infinity, sign + infinity, infinity + 1, sign - 1, -1, 1, marker};
    return integer_bytes(type, std::cmp_less(id, edges.size()) ? edges.at(id) : random_bits(random, bits));
  }
  if (half) {
    // From 0.25 to 4, with either sign.
    return integer_bytes(type, 0x3400 + random_bits(random, 12) + (sign * random.below(2)));
  }
  const double value = where == spread::dense ? static_cast<double>(id - 3)
                                              : static_cast<double>(random.below(8'000'001) - 4'000'000) / 1e6;
  return bits == 32 ? bytes_of(static_cast<float>(value)) : bytes_of(value);
}

std::string make_integer(const data_type& type, std::int64_t id, random_source& random, spread where) {
  const bool is_signed = family_of(type) == family::signed_integer;
  const unsigned bits = 8 * cell_width(type);
  if (where == spread::dense) {
    return integer_bytes(type, is_signed ? id - 3 : id);
  }
  if (is_decimal(type)) {
    // A digit holds more than 3.3 bits, so these stay within the precision.
    const unsigned used = std::min(type.precision * 33 / 10, where == spread::moderate ? 100 : 125);
    std::string bytes = integer_bytes(type, random_bits(random, used + 1) - power_of_two(used));
    if (type.id == type_id::decimal256 && id % 2 == 0) {
      // Values that differ only in their upper half.
      bytes = std::string(15, '\0') + bytes.substr(0, 17);
    }
    return bytes;
  }
  if (where == spread::moderate) {
    return integer_bytes(type, random_bits(random, 42) - (is_signed ? power_of_two(41) : 0));
  }
  const int128 sign = power_of_two(bits - 1);
  const std::array<int128, 7> edges{0, -1, sign, sign - 1, marker32, marker64, marker64 - sign};
  return integer_bytes(type, std::cmp_less(id, edges.size()) ? edges.at(id) : random_bits(random, bits));
}

std::string make_value(const data_type& type, std::int64_t id, spread where) {
  random_source random(id);
  switch (family_of(type)) {
    case family::boolean: return integer_bytes(type, id % 2);
    case family::floating: return make_float(type, id, random, where);
    case family::bytes: return make_bytes(type, random, where);
    default: return make_integer(type, id, random, where);
  }
}

}  // namespace

std::uint64_t random_source::next() {
  std::uint64_t bits = state_ += 0xd1b54a32d192ed03;
  for (int round = 0; round < 3; ++round) {
    bits = (bits ^ (bits >> 31U)) * 0xa24baed4963ee407;
  }
  return bits ^ (bits >> 32U);
}

sort_key random_key(random_source& random, const std::string& name) {
  return {name, random.pick({direction::ascending, direction::descending}), random.pick({nulls::last, nulls::first})};
}

numbers sequence(std::int64_t rows) {
  numbers ids(rows);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

numbers random_ids(std::int64_t rows, std::int64_t limit, std::uint64_t seed) {
  random_source random(seed);
  numbers ids(rows);
  for (std::int64_t& id : ids) {
    id = random.below(limit);
  }
  return ids;
}

numbers with_nulls(numbers ids, std::int64_t one_in, std::uint64_t seed) {
  // The complement keeps the nulls independent of ids that were drawn with the same seed.
  random_source random(~seed);
  for (std::int64_t& id : ids) {
    id = random.one_in(one_in) ? null_number : id;
  }
  return ids;
}

host_column make_column(std::string name, const data_type& type, const numbers& ids, spread where) {
  host_column result{std::move(name), type};
  result.cells.reserve(ids.size());
  for (const std::int64_t id : ids) {
    result.cells.push_back(id == null_number ? cell{} : cell{make_value(type, id, where)});
  }
  return result;
}

}  // namespace warpkey::test
