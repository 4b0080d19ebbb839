// Finds or adds a key's slot in the global table.
#pragma once

#include "cuda/slots.cuh"
#include "cuda/table.hpp"

namespace warpkey::detail::cuda {

template <class Word>
struct hashed_locator {
  static constexpr u32 bucket_slots = global_table::bucket_bytes / sizeof(Word);

  struct bucket {
    Word keys[bucket_slots];
  };

  const global_table& table;

  /// Sets the slots of the items in `mask`. False, with the status set, where the table cannot hold some key of the
  /// warp.
  template <int Items>
  __device__ __forceinline__ bool operator()(const Word (&keys)[Items], u32 mask, u32 (&slots)[Items]) const {
    const u32 reserved = mask & items_where<Items>([&](int item) { return has_marker(keys[item]); });
    if (warp_any(reserved != 0)) {
      if constexpr (sizeof(Word) == 16) {
        table.status->is_outside_plan = 1;
        return false;
      }
      const u32 side = table.homes * bucket_slots;
      static_cast<Word*>(table.keys)[side] = 0;
      each_item<Items>(reserved, [&](int item) { slots[item] = side; });
    }
    const bool fits = find(keys, mask & ~reserved, slots);
    if (!fits) table.status->has_overflowed = 1;
    return fits;
  }

 private:
  [[nodiscard]] __device__ __forceinline__ u32 wrapped(u32 slot) const {
    return slot == table.homes * bucket_slots ? 0 : slot;
  }

  /// Claims one slot after another for the items in `pending`, until each has its own.
  template <int Items>
  __device__ __forceinline__ bool claim_onwards(const Word (&wanted)[Items], u32 pending, u32 (&slots)[Items]) const {
#pragma unroll 1
    for (u32 tries = 0; warp_any(pending != 0); ++tries) {
      if (tries / bucket_slots > table.most_probes) return false;
      pending &= ~claim_each<global_memory>(static_cast<Word*>(table.keys), slots, wanted, pending).ours;
      each_item<Items>(pending, [&](int item) { slots[item] = wrapped(slots[item] + 1); });
    }
    return true;
  }

  template <int Items>
  __device__ __forceinline__ bool find(const Word (&keys)[Items], u32 mask, u32 (&slots)[Items]) const {
    // A bucket takes four registers, so only so many are read at once.
    constexpr int batch = smaller(Items, 4);
    bool fits = true;
#pragma unroll
    for (int first = 0; first < Items; first += batch) {
      const u32 pending = mask >> first & ((1U << batch) - 1);
      Word wanted[batch];
      u32 found[batch];
      each_item<batch>(~0U, [&](int item) { wanted[item] = keys[first + item]; });
      fits &= probe(wanted, pending, found);
      each_item<batch>(pending, [&](int item) { slots[first + item] = found[item]; });
    }
    return fits;
  }

  template <int Items>
  __device__ __forceinline__ bool probe(const Word (&wanted)[Items], u32 pending, u32 (&slots)[Items]) const {
    auto* keys = static_cast<Word*>(table.keys);
    each_item<Items>(~0U,
                     [&](int item) { slots[item] = scale_hash(table.hash(wanted[item]), table.homes) * bucket_slots; });
#pragma unroll 1
    for (u32 rounds = 0; warp_any(pending != 0); ++rounds) {
      if (rounds > table.most_probes) return false;
      bucket seen[Items] = {};
      each_item<Items>(pending, [&](int item) {
        seen[item] = bits_as<bucket>(__ldcg(reinterpret_cast<const uint4*>(keys) + (slots[item] / bucket_slots)));
      });
      // Slots fill in order, so the first that is ours or free is the only candidate.
      u32 ours = 0;
      u32 free = 0;
      each_item<Items>(~0U, [&](int item) {
        u32 position = bucket_slots;
        bool is_ours = false;
#pragma unroll
        for (int candidate = bucket_slots - 1; candidate >= 0; --candidate) {
          const Word key = seen[item].keys[candidate];
          is_ours |= key == wanted[item];
          if (key == wanted[item] || has_marker(key)) position = candidate;
        }
        const u32 next = (slots[item] & ~(bucket_slots - 1)) + position;
        if (has_item(pending, item)) slots[item] = wrapped(next);
        if (is_ours) ours |= 1U << item;
        if (position != bucket_slots) free |= 1U << item;
      });
      pending &= ~ours;
      free &= pending;
      if (!claim_onwards(wanted, free, slots)) return false;
      pending &= ~free;
    }
    return true;
  }
};

/// For keys that are slots already: small ranges, and wide keys once they have been looked up.
struct direct_locator {
  const global_table& table;

  template <int Items>
  __device__ __forceinline__ bool operator()(const u32 (&keys)[Items], u32 mask, u32 (&slots)[Items]) const {
    each_item<Items>(mask, [&](int item) { slots[item] = keys[item]; });
    if (table.kind != addressing::direct || table.witness_word >= 0) return true;
    auto* marks = static_cast<u32*>(table.keys);
    u32 seen[Items] = {};
    // A stale word only costs a needless atomic.
    each_item<Items>(mask, [&](int item) { seen[item] = load_cached(marks + (keys[item] / 32)); });
    mask &= items_where<Items>([&](int item) { return (seen[item] >> (keys[item] % 32) & 1) == 0; });
    if (warp_any(mask != 0))
      each_item<Items>(mask, [&](int item) { atomicOr(marks + (keys[item] / 32), 1U << keys[item] % 32); });
    return true;
  }
};

}  // namespace warpkey::detail::cuda
