#include "streams/spilled_parts.hpp"

#include <numeric>

#include "warpkey/partial.hpp"

namespace warpkey::detail {

void spilled_parts::add(chunk_reader& reader, const step& prepare) {
  // A caller who has split the input with a small seed must not get it all into one part.
  const u64 seed = avalanche(depth_ + 1);
  std::vector<i64> offsets;
  const step split = [&](context& ctx, const table_view& rows) {
    const table prepared = prepare ? prepare(ctx, rows) : table();
    partitioned_table parts = hash_partition(ctx, prepare ? prepared.view() : rows, keys_, space_.fan_out, seed);
    offsets = std::move(parts.offsets);
    return std::move(parts.rows);
  };
  while (const std::optional<batch> rows = reader.next(split)) {
    const batch& kept = chunks_.emplace_back(split_chunk{space_.stash(*rows), offsets}).rows;
    for (i32 part = 0; part < space_.fan_out; ++part) {
      if (const i64 count = offsets[part + 1] - offsets[part]; count != 0)
        sizes_[part] += kept.extent_of(offsets[part], count);
    }
  }
}

extent spilled_parts::size(range parts) const {
  return std::accumulate(sizes_.begin() + parts.begin, sizes_.begin() + parts.end, extent());
}

batches spilled_parts::read(range parts) const {
  batches slices;
  for (const auto& [rows, offsets] : chunks_) {
    const i64 count = offsets[parts.end] - offsets[parts.begin];
    if (count != 0) slices.push_back(rows.slice(offsets[parts.begin], count));
  }
  if (slices.empty()) slices.push_back(chunks_.front().rows.slice(0, 0));
  return slices;
}

std::vector<spilled_parts::range> spilled_parts::pieces(const spilled_parts* other) const {
  std::vector<range> result;
  extent total;
  for (i32 part = 0; part < space_.fan_out; ++part) {
    const extent own = sizes_[part] + (other != nullptr ? other->sizes_[part] : extent());
    if (result.empty() || (own.rows != 0 && total.rows != 0 && !(total + own).is_within(space_.chunk))) {
      result.push_back({part, part});
      total = {};
    }
    total += own;
    ++result.back().end;
  }
  return result;
}

}  // namespace warpkey::detail
