#include "cuda/slots.cuh"
#include "cuda/table.hpp"

namespace warpkey::detail::cuda {
namespace {

constexpr int table_threads = 256;
constexpr int emit_items = 8;

__device__ void fill(void* target, i64 bytes, u64 word) {
  const i64 step = i64{gridDim.x} * table_threads;
  for (i64 at = (blockIdx.x * table_threads) + threadIdx.x; at < bytes / 16; at += step) {
    static_cast<ulonglong2*>(target)[at] = {word, word};
  }
}

__global__ void __launch_bounds__(table_threads) clear_table(const __grid_constant__ table_args args) {
  const global_table& table = args.table;
  if (blockIdx.x == 0 && threadIdx.x == 0) *table.status = {};
  u64 empty = table.kind == addressing::direct ? 0 : empty_wide_slot;
  if (table.kind == addressing::hashed)
    empty = table.word_bytes == 4 ? narrow_empty_marker * 0x100000001ULL : empty_marker;
  fill(table.keys, table.key_bytes, empty);
  for (int word = 0; word < args.word_count; ++word) {
    fill(table.states + (i64{table.slots} * word), i64{table.slots} * 8, args.identities[word]);
  }
}

/// `Stored` is what a slot holds, and `Word` the key that comes out.
template <addressing Kind, class Stored, class Word>
__global__ void __launch_bounds__(table_threads) emit_groups(const __grid_constant__ emit_args args) {
  const global_table& table = args.contents.table;
  const group_output& output = args.output;
  const u32 warp_first = ((blockIdx.x * table_threads) + threadIdx.x - lane()) * emit_items;
  const auto slots = tile<emit_items, warp_size>::within(warp_first + lane(), table.slots);

  Word keys[emit_items] = {};
  u32 used = 0;
  slots.each([&](int item) {
    const u32 slot = slots.row(item);
    bool is_used = false;
    if constexpr (Kind == addressing::direct) {
      const int witness = table.witness_word;
      keys[item] = slot;
      is_used = witness >= 0 ? table.states[(i64{table.slots} * witness) + slot] != args.contents.identities[witness]
                             : (static_cast<const u32*>(table.keys)[slot / 32] >> (slot % 32) & 1) != 0;
    } else {
      const Stored stored = static_cast<const Stored*>(table.keys)[Kind == addressing::text ? slot * u64{4} : slot];
      const bool is_side =
          Kind == addressing::hashed && slot == table.homes * (global_table::bucket_bytes / sizeof(Word));
      keys[item] = is_side ? empty_key<Word>() : static_cast<Word>(stored);
      is_used = Kind == addressing::hashed ? !has_marker(stored) : stored != empty_wide_slot;
    }
    used |= u32{is_used} << item;
  });

  __shared__ u32 block_first;
  const prefix_sum<u32> sums = block_prefix_sum<u32>(__popc(used));
  if (threadIdx.x == 0) block_first = atomicAdd(&output.status->groups, sums.total);
  __syncthreads();

  u32 next = block_first + __shfl_sync(all_lanes, sums.before, 0);
  u32 places[emit_items];
#pragma unroll
  for (int item = 0; item < emit_items; ++item) {
    const u32 writers = __ballot_sync(all_lanes, (used >> item & 1) != 0);
    places[item] = (used >> item & 1) != 0 ? next + __popc(writers & lanes_below()) : no_slot;
    next += __popc(writers);
    if (places[item] < output.capacity && output.keys != nullptr)
      static_cast<Word*>(output.keys)[places[item]] = keys[item];
  }
  for (int word = 0; word < args.contents.word_count; ++word) {
    u64 values[emit_items] = {};
    slots.each([&](int item) {
      if (places[item] < output.capacity) values[item] = table.states[(i64{table.slots} * word) + slots.row(item)];
    });
    slots.each([&](int item) {
      if (places[item] < output.capacity) output.words[word][places[item]] = values[item];
    });
  }
  if (threadIdx.x == 0) report_if_last(output);
}

}  // namespace

void launch_clear(const queue& on, const table_args& args) {
  const i64 pairs = divide_up(args.table.slots, 2);
  launch(on, clear_table, {smaller(divide_up(pairs, table_threads), i64{8} * on.limits.processors), table_threads},
         args);
}

void launch_emit(const queue& on, const emit_args& args) {
  const global_table& table = args.contents.table;
  auto* kernel = emit_groups<addressing::hashed, u32, u32>;
  if (table.word_bytes == 8) kernel = emit_groups<addressing::hashed, u64, u64>;
  if (table.word_bytes == 16) kernel = emit_groups<addressing::hashed, u128, u128>;
  if (table.kind == addressing::direct) kernel = emit_groups<addressing::direct, u32, u32>;
  if (table.kind == addressing::wide) kernel = emit_groups<addressing::wide, u64, u32>;
 if (table.kind == addressing::text) kernel = emit_groups<addressing::text, u64, u32>;
  launch(on, kernel, {divide_up(table.slots, i64{table_threads} * emit_items), table_threads}, args);
}

}  // namespace warpkey::detail::cuda
