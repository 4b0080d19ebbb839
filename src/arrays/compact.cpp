// The CPU's half of every selection, once the elements are marked.

#include <bit>
#include <cstring>
#include <numeric>

#include "warpkey/detail/execution.hpp"

namespace warpkey::detail::arrays {
namespace {

/// `Width` is that of the values, or 0 for any.
template <std::size_t Width>
void compact_chunk(input_array values, const u32* marks, i64 first, int count, u8* to) {
  const std::size_t width = Width != 0 ? Width : values.width;
  const auto* from = static_cast<const u8*>(values.data);
  for (i64 start = first; start < first + count; start += 32) {
    for (u32 word = marks[start / 32]; word != 0; word &= word - 1, to += width) {
      const i64 position = start + std::countr_zero(word);
      if constexpr (Width == 4 || Width == 8) {
        if (from == nullptr) {
          std::memcpy(to, &position, Width);
          continue;
        }
      }
      std::memmove(to, from + (position * width), width);
    }
  }
}

auto compactor_for(u32 width) {
  switch (width) {
    case 1: return compact_chunk<1>;
    case 2: return compact_chunk<2>;
    case 4: return compact_chunk<4>;
    case 8: return compact_chunk<8>;
    case 16: return compact_chunk<16>;
    default: return compact_chunk<0>;
  }
}

}  // namespace

i64 compact_on_cpu(const context& ctx, input_array values, const u32* marks, void* kept) {
  const i64 chunks = piece_count(values.size, chunk_length);
  const temporary memory(ctx, (chunks + 1) * sizeof(i64));
  i64* const offsets = memory.as<i64>();
  offsets[0] = 0;
  for_each_chunk(ctx, values.size, [&](i64 chunk, i64 first, int count) {
    offsets[chunk + 1] = std::accumulate(marks + (first / 32), marks + piece_count(first + count, 32), 0,
                                         [](int ones, u32 word) { return ones + std::popcount(word); });
  });
  std::partial_sum(offsets, offsets + chunks + 1, offsets);

  // In place, a chunk's output may lie in another's input. Each then closes its own gaps, and they move up in order.
  const bool is_in_place = kept == values.data;
  const auto address = [&](i64 position) { return static_cast<u8*>(kept) + (position * values.width); };
  const auto compact = compactor_for(values.width);
  for_each_chunk(ctx, values.size, [&](i64 chunk, i64 first, int count) {
    compact(values, marks, first, count, address(is_in_place ? first : offsets[chunk]));
  });
  for (i64 chunk = 1; is_in_place && chunk < chunks; ++chunk) {
    std::memmove(address(offsets[chunk]), address(chunk * chunk_length),
                 (offsets[chunk + 1] - offsets[chunk]) * values.width);
  }
  return offsets[chunks];
}

}  // namespace warpkey::detail::arrays
