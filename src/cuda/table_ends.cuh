// The first and last phases of a pass: clearing the global table, and writing out its groups.
#pragma once

#include "cuda/slots.cuh"
#include "cuda/table.hpp"

namespace warpkey::detail::cuda {

__device__ __forceinline__ void fill(void* target, i64 bytes, u64 word) {
  const u32 step = gridDim.x * blockDim.x;
#pragma unroll 1
  for (i64 at = (blockIdx.x * blockDim.x) + threadIdx.x; at < bytes / 16; at += step) {
    static_cast<ulonglong2*>(target)[at] = {word, word};
  }
}

template <class Word>
__device__ __forceinline__ void clear_table(const global_table& table, const state_program& program) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *table.status = {};
  u64 empty = table.kind == addressing::direct ? 0 : empty_wide_slot;
  if (table.kind == addressing::hashed) empty = sizeof(Word) == 4 ? narrow_empty_marker * 0x100000001ULL : empty_marker;
  fill(table.keys, table.key_bytes, empty);
#pragma unroll 1
  for (int word = 0; word < program.word_count; ++word) {
    fill(table.states + (i64{table.slots} * word), i64{table.slots} * 8, program.identities[word]);
  }
}

/// Returns the slots that hold a group.
template <class Word, class Tile>
__device__ __forceinline__ u32 read_keys(const global_table& table, const state_program& program, const Tile& slots,
                                         Word (&keys)[Tile::items]) {
  constexpr int items = Tile::items;
  if (sizeof(Word) > 4 || table.kind == addressing::hashed) {
    slots.each([&](int item) { keys[item] = load_coherent(static_cast<const Word*>(table.keys) + slots.row(item)); });
    const u32 used = items_where<items>([&](int item) { return !has_marker(keys[item]); });
    slots.each([&](int item) {
      if (slots.row(item) == table.homes * (global_table::bucket_bytes / sizeof(Word))) keys[item] = empty_key<Word>();
    });
    return used & slots.all();
  }

  const bool is_direct = table.kind == addressing::direct;
  const bool has_marks = is_direct && table.witness_word < 0;
  const bool has_witness = is_direct && !has_marks;
  const u64* words =
      has_witness ? table.states + (i64{table.slots} * table.witness_word) : static_cast<u64*>(table.keys);
  const u64 stride = table.kind == addressing::text ? global_table::text_slot_bytes / 8 : 1;
  const u64 empty = has_witness ? program.identities[table.witness_word] : empty_wide_slot;
  u64 found[items] = {};
  slots.each([&](int item) {
    found[item] = load_coherent(words + (has_marks ? slots.row(item) / 64 : slots.row(item) * stride));
  });
  slots.each([&](int item) { keys[item] = is_direct ? slots.row(item) : static_cast<u32>(found[item]); });
  return slots.all() & items_where<items>([&](int item) {
           return has_marks ? (found[item] >> (slots.row(item) % 64) & 1) != 0 : found[item] != empty;
         });
}

/// Appends the table's groups to the output, and sends the outcome.
template <class Word>
__device__ __forceinline__ void emit_groups(const global_table& table, const state_program& program,
                                            const group_output& output) {
  constexpr int items = sizeof(Word) == 16 ? 4 : 8;
  __shared__ u32 block_first;
#pragma unroll 1
  for (u64 first = blockIdx.x * blockDim.x * items; first < table.slots; first += gridDim.x * blockDim.x * items) {
    const auto slots = tile<items, warp_size>::within(first + ((threadIdx.x - lane()) * items) + lane(), table.slots);
    Word keys[items] = {};
    const u32 used = read_keys(table, program, slots, keys);
    const prefix_sum<u32> sums = block_prefix_sum<u32>(__popc(used));
    if (threadIdx.x == 0) block_first = sums.total != 0 ? atomicAdd(&output.status->groups, sums.total) : 0;
    __syncthreads();

    u32 next = block_first + uniform(sums.before);
    u32 places[items];
    const u32 written = used & items_where<items>([&](int item) {
                          const u32 writers = __ballot_sync(all_lanes, has_item(used, item));
                          places[item] = next + __popc(writers & lanes_below());
                          next += __popc(writers);
                          return places[item] < output.capacity;
                        });
    if (output.arrays.keys != nullptr)
      each_item<items>(written, [&](int item) { static_cast<Word*>(output.arrays.keys)[places[item]] = keys[item]; });
#pragma unroll 1
    for (int word = 0; word < program.word_count; ++word) {
      const u64* states = table.states + (i64{table.slots} * word) + slots.first;
      u64 values[items] = {};
      each_item<items>(written, [&](int item) { values[item] = load_coherent(states + (item * warp_size)); });
      each_item<items>(written, [&](int item) { output.arrays.words[word][opaque(places[item])] = values[item]; });
    }
  }
  if (threadIdx.x == 0) report_if_last(output.status, output.signal);
}

}  // namespace warpkey::detail::cuda
