#include "keys.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host_array.hpp"
#include "host_column.hpp"
#include "ids.hpp"
#include "mix.hpp"
#include "warpkey/warpkey.hpp"
#include "workload.hpp"

namespace warpkey::bench {
namespace {

/// What a key that encodes no number decodes to.
constexpr std::uint64_t not_an_id = UINT32_MAX;

template <class T, int Bits = 8 * sizeof(T)>
struct mixed_codec {
  static T encode(std::uint64_t number) { return static_cast<T>(mix<Bits>::apply(number)); }

  static std::uint64_t decode(T key) { return mix<Bits>::undo(static_cast<std::uint64_t>(key)); }
};

template <class T, int Shift>
struct shifted_codec {
  static T encode(std::uint64_t number) { return static_cast<T>(number << Shift); }

  static std::uint64_t decode(T key) { return static_cast<std::uint64_t>(key) >> Shift; }
};

struct float_codec {
  using mantissa = mixed_codec<std::int64_t, 52>;
  static constexpr double unit = 0x1p-26;

  static double encode(std::uint64_t number) { return static_cast<double>(mantissa::encode(number)) * unit; }

  static std::uint64_t decode(double key) { return mantissa::decode(std::llround(key / unit)); }
};

/// Five characters of six bits hold the number, and random ones follow.
struct string_codec {
  static constexpr int id_chars = 5;
  static constexpr int char_bits = 6;
  static constexpr unsigned char_mask = (1U << char_bits) - 1;
  static constexpr int longest_possible = 24;
  using prefix = mix<id_chars * char_bits>;

  int shortest = 0;
  int longest = 0;

  [[nodiscard]] std::int32_t length(std::uint64_t number) const {
    return shortest + static_cast<int>(random_fraction(sequence::string_lengths, number) * (longest - shortest + 1));
  }

  static void write(std::uint64_t number, int length, char* text) {
    std::uint64_t bits = prefix::apply(number);
    for (int position = 0; position < length; ++position, bits >>= char_bits) {
      if (position % (2 * id_chars) == id_chars) bits = random_bits(sequence::string_bytes, (number << 8) + position);
      text[position] = static_cast<char>('0' + (bits & char_mask));
    }
  }

  [[nodiscard]] std::uint64_t decode(std::string_view text) const {
    if (text.size() < id_chars) return not_an_id;
    std::uint64_t bits = 0;
    for (int position = 0; position < id_chars; ++position) {
      bits |= std::uint64_t{static_cast<unsigned>(text[position] - '0') & char_mask} << (position * char_bits);
    }
    const std::uint64_t number = prefix::undo(bits);
    std::array<char, longest_possible> expected{};
    write(number, length(number), expected.data());
    return text == std::string_view(expected.data(), length(number)) ? number : not_an_id;
  }
};

template <class Visitor>
auto with_codec(encoding kind, const Visitor& visit) {
  switch (kind) {
    case encoding::int32: return visit(mixed_codec<std::int32_t>{});
    case encoding::dense_int32: return visit(shifted_codec<std::int32_t, 0>{});
    case encoding::int64: return visit(mixed_codec<std::int64_t>{});
    case encoding::high_int64: return visit(shifted_codec<std::int64_t, 32>{});
    case encoding::float64: return visit(float_codec{});
    case encoding::string_5: return visit(string_codec{.shortest = 5, .longest = 5});
    case encoding::string_12: return visit(string_codec{.shortest = 12, .longest = 12});
    case encoding::string_8_to_24: break;
  }
  return visit(string_codec{.shortest = 8, .longest = string_codec::longest_possible});
}

template <class Codec>
column encode_column(context& ctx, Codec codec, const id_array& numbers, const bitmap& validity) {
  const auto keys = tabulate(numbers.size(), [&](std::int64_t row) { return codec.encode(numbers[row]); });
  return from_host(ctx, column_view(span_of(keys), validity.data()));
}

column encode_column(context& ctx, string_codec codec, const id_array& numbers, const bitmap& validity) {
  const std::int64_t rows = numbers.size();
  auto offsets = tabulate(rows + 1, [&](std::int64_t row) { return row == 0 ? 0 : codec.length(numbers[row - 1]); });
  std::partial_sum(offsets.data(), offsets.data() + offsets.size(), offsets.data());
  host_array<char> bytes(offsets[rows]);
  parallel_for(rows, [&](std::int64_t row) {
    string_codec::write(numbers[row], offsets[row + 1] - offsets[row], &bytes[offsets[row]]);
  });
  return from_host(ctx, column_view::strings(span_of(offsets), bytes.data(), validity.data()));
}

/// A function from a row to the number that it holds.
template <class Codec>
auto column_decoder(Codec codec, const column_view& keys) {
  return [codec, values = keys.values<decltype(codec.encode(0))>()](std::int64_t row) {
    const std::uint64_t number = codec.decode(values[row]);
    return codec.encode(number) == values[row] ? number : not_an_id;
  };
}

auto column_decoder(string_codec codec, const column_view& keys) {
  if (keys.type != type_id::string) throw wrong_result("string keys came back as " + to_string(keys.type));
  return [codec, offsets = static_cast<const std::int32_t*>(keys.offsets) + keys.offset,
          bytes = static_cast<const char*>(keys.data)](std::int64_t row) {
    return codec.decode({bytes + offsets[row], bytes + offsets[row + 1]});
  };
}

id_array decode_column(encoding kind, const column_view& keys, std::uint64_t null_id) {
  return with_codec(kind, [&](auto codec) {
    const auto number_at = column_decoder(codec, keys);
    return tabulate(keys.size, [&](std::int64_t row) {
      if (is_null(keys, row)) return static_cast<std::uint32_t>(null_id);
      const std::uint64_t number = number_at(row);
      return static_cast<std::uint32_t>(number < null_id ? number : not_an_id);
    });
  });
}

std::string key_name(std::size_t index) { return "key" + std::to_string(index); }

}  // namespace

table encode_keys(context& ctx, const key_spec& spec, const id_spec& drawn, const id_array& ids) {
  bitmap validity;
  if (drawn.null_share > 0)
    validity = make_validity(ids.size(), [&](std::int64_t row) { return ids[row] < drawn.keys; });

  std::vector<named_column> columns;
  std::uint32_t place = 1;
  for (const encoding kind : spec.columns) {
    id_array digits;
    if (spec.digit_base != 0) {
      digits = tabulate(ids.size(), [&](std::int64_t row) { return ids[row] / place % spec.digit_base; });
      place *= spec.digit_base;
    }
    const id_array& numbers = spec.digit_base != 0 ? digits : ids;
    columns.push_back({.name = key_name(columns.size()), .values = with_codec(kind, [&](auto codec) {
                                                           return encode_column(ctx, codec, numbers, validity);
                                                         })});
  }
  return table(std::move(columns));
}

id_array decode_keys(const key_spec& spec, const id_spec& drawn, const table_view& result) {
  const auto numbers_of = [&](std::size_t index) {
    return decode_column(spec.columns[index], result[key_name(index)], drawn.keys);
  };
  // From the last column to the first, which holds the lowest digit.
  id_array ids = numbers_of(spec.columns.size() - 1);
  for (std::size_t index = spec.columns.size() - 1; index-- > 0;) {
    const id_array numbers = numbers_of(index);
    parallel_for(ids.size(), [&](std::int64_t row) {
      const bool fits = spec.digit_base != 0 ? numbers[row] < spec.digit_base : numbers[row] == ids[row];
      const std::uint64_t id = (std::uint64_t{ids[row]} * spec.digit_base) + numbers[row];
      ids[row] = static_cast<std::uint32_t>(fits ? std::min(id, not_an_id) : not_an_id);
    });
  }
  require_of_each_row(ids.size(), "has a key that the input cannot hold",
                      [&](std::int64_t row) { return ids[row] <= drawn.keys; });
  return ids;
}

}  // namespace warpkey::bench
