// Finds or adds the slots of keys that are verified against their columns.
#pragma once

#include "cuda/slots.cuh"
#include "cuda/table.hpp"

namespace warpkey::detail::cuda {

/// What a row looks for in the table.
struct wide_query {
  u32 position;
  u32 tag;
  text_head text;
  /// The tag and `text` hold the whole key, so that a slot with the same ones needs no visit to the column.
  bool is_complete;

  __device__ __forceinline__ static wide_query of_hash(const global_table& table, u64 hash) {
    if (table.hash.is_constant()) hash = 0;
    return {scale_hash(static_cast<u32>(hash >> 32), table.homes), static_cast<u32>(hash), {}, false};
  }

  /// The whole warp calls it.
  __device__ __forceinline__ static wide_query of_text(const global_table& table, byte_range range, bool is_valid) {
    static_assert(global_table::text_slot_bytes == 8 + text_head::bytes);
    const text_head text = text_head::of(range);
    const u64 hash = text.fold(range.size, range);
    __syncwarp();
    bool is_complete = range.size <= text_head::bytes;
    // Such a word could be mistaken for one that is not written yet.
#pragma unroll
    for (const u64 word : text.words) is_complete &= word != empty_wide_slot;
    wide_query query = of_hash(table, hash);
    const u32 length_code = is_valid ? smaller<i64>(range.size, text_head::bytes + 1) : text_head::bytes + 2;
    return {query.position, (query.tag << 5) | length_code, text, is_complete};
  }
};

struct wide_match {
  u32 slot;
  u32 representative;
};

/// The whole warp calls it. All lanes get `no_slot` if the table overflows.
template <bool HasText>
__device__ __forceinline__ wide_match locate_wide(const accumulate_args& args, const wide_query& query, u32 row,
                                                  bool is_pending) {
  const global_table& table = args.table;
  constexpr u64 slot_words = HasText ? global_table::text_slot_bytes / 8 : 1;
  const u64 own_entry = (u64{query.tag} << 32) | row;
  u32 at = query.position;
  u64 entry = 0;
  bool is_probing = is_pending;
#pragma unroll 1
  for (u32 rounds = 0;; ++rounds) {
    if (rounds > table.most_probes) return {no_slot, row};
    u64* slot = static_cast<u64*>(table.keys) + (at * slot_words);
    // A stale slot looks empty or unwritten, which only leads to the slower checks.
    if constexpr (HasText) {
      ulonglong2 head{entry, 0};
      ulonglong2 tail{};
      if (is_probing) head = load_cached_pair(slot);
      if (is_probing) tail = load_cached_pair(slot + 2);
      entry = head.x;
      const auto& words = query.text.words;
      const bool is_same =
          ((head.y ^ words[0]) | (tail.x ^ words[1]) | (tail.y ^ words[2]) | ((entry ^ own_entry) >> 32)) == 0;
      if (is_probing && is_same && query.is_complete) is_pending = is_probing = false;
      if (!warp_any(is_pending)) break;
    } else if (is_probing) {
      entry = load_cached(slot);
    }
    const bool is_free = is_probing && entry == empty_wide_slot;
    if (warp_any(is_free)) {
      entry = global_memory::replace_if(is_free, slot, entry, own_entry);
      if (is_free && entry == empty_wide_slot) entry = own_entry;
    }
    is_probing &= entry >> 32 != query.tag;

    // Lanes wait at their candidates, so that the warp makes the costly comparison once.
    if (!warp_any(is_probing)) {
      const bool is_equal = is_pending && (entry == own_entry || args.wide.equal(row, static_cast<u32>(entry)));
      if (HasText && is_equal && query.is_complete) {
        // Every writer stores the same bytes, and refreshes its own L1 by doing so.
        reinterpret_cast<ulonglong2*>(slot)[0] = {entry, query.text.words[0]};
        reinterpret_cast<ulonglong2*>(slot)[1] = {query.text.words[1], query.text.words[2]};
      }
      __syncwarp();
      is_probing = is_pending = is_pending && !is_equal;
      if (!warp_any(is_pending)) break;
    }
    if (is_probing) at = at + 1 == table.homes ? 0 : at + 1;
  }
  return {at, static_cast<u32>(entry)};
}

/// False, with the status set, where the table cannot hold some key of the warp.
template <class Tile>
__device__ __forceinline__ bool locate_wide_keys(const accumulate_args& args, const Tile& rows,
                                                 u32 (&slots)[Tile::items]) {
  bool fits = true;
  const auto record = [&](int item, wide_match match) {
    each_item<Tile::items>(1U << item, [&](int at) { slots[at] = match.slot; });
    fits &= match.slot != no_slot;
    if (args.representatives != nullptr && item < rows.count)
      args.representatives[rows.row(item)] = match.representative;
  };
  if (args.table.kind == addressing::text) {
    const column_ref& column = args.wide.inline_parts[0];
    const u32 valid = column.valid_rows(rows);
    // The pairs go one after another, so the bytes of the later ones are asked for now.
    const u32 ahead = rows.first - lane() + (lane() * Tile::items);
    if (column.form != layout::views && ahead < args.rows) prefetch(column.bytes(ahead).first);
#pragma unroll 1
    for (int first = 0; first < Tile::items && warp_any(first < rows.count); first += 2) {
      const tile<2, warp_size> pair{rows.row(first), rows.count - first};
      byte_range ranges[2] = {};
      column.load_ranges(pair, valid >> first, ranges);
      wide_query queries[2];
      each_item<2>(~0U, [&](int item) {
        queries[item] = wide_query::of_text(args.table, ranges[item], has_item(valid, first + item));
      });
      each_item<2>(~0U, [&](int item) {
        record(first + item, locate_wide<true>(args, queries[item], pair.row(item), item < pair.count));
      });
    }
  } else {
#pragma unroll 1
    for (int item = 0; item < Tile::items && warp_any(item < rows.count); ++item) {
      const u64 hash = item < rows.count ? args.wide.hash(rows.row(item)) : 0;
      __syncwarp();
      record(item, locate_wide<false>(args, wide_query::of_hash(args.table, hash), rows.row(item), item < rows.count));
    }
  }
  if (!warp_any(!fits)) return true;
  args.table.status->has_overflowed = 1;
  return false;
}

}  // namespace warpkey::detail::cuda
