#include "cuda/atomics.cuh"
#include "cuda/collectives.cuh"
#include "cuda/sample.hpp"

namespace warpkey::detail::cuda {
namespace {

constexpr int reading_threads = 256;
constexpr int counting_threads = 1024;

__device__ value_range warp_range(value_range range) {
  for (int distance = 1; distance < warp_size; distance *= 2) {
    range.include({__shfl_xor_sync(all_lanes, range.low, distance), __shfl_xor_sync(all_lanes, range.high, distance)});
  }
  return range;
}

__device__ int ranged_parts(const sample_args& args) { return smaller(args.key.part_count, packed_key::capacity); }

__global__ void __launch_bounds__(reading_threads) read_sample(const __grid_constant__ sample_args args) {
  const u32 pick = (blockIdx.x * reading_threads) + threadIdx.x;
  const bool active = pick < args.rows.count;
  const i64 row = active ? args.rows.row(pick) : 0;
  // Tables of hashes keep 0 for their empty slots.
  args.scratch->hashes[pick] = active ? larger(static_cast<u32>(args.key.hash(row) >> 32), 1U) : 0;
  for (int part = 0; part < ranged_parts(args); ++part) {
    const value_range range = warp_range(active ? value_range::at(args.key.part(part), row) : value_range{});
    if (lane() == 0) args.scratch->ranges[part][pick / warp_size] = range;
  }
}

/// Each block reads all the hashes and counts its own shard of them, so that no global table needs clearing.
__global__ void __launch_bounds__(counting_threads) count_sample(const __grid_constant__ sample_args args) {
  constexpr u32 slots = counting_threads;
  constexpr u32 most_probes = 64;
  static_assert(sample_rows::most / sample_shards <= slots / 2);
  __shared__ u32 tags[slots];
  __shared__ u32 counts[slots];
  __shared__ u32 commonest[warp_size];
  __shared__ u64 warp_ranges[warp_size][2];

  const auto picks = static_cast<u32>(divide_up(args.rows.count, reading_threads) * reading_threads);
  const auto own = tile<sample_rows::most / counting_threads, counting_threads>::within(threadIdx.x, picks);
  u32 hashes[own.items] = {};
  own.each([&](int item) { hashes[item] = load<u32>(args.scratch->hashes + own.row(item)); });
  value_range range;
  if (blockIdx.x < ranged_parts(args) && threadIdx.x < picks / warp_size)
    range = args.scratch->ranges[blockIdx.x][threadIdx.x];
  tags[threadIdx.x] = counts[threadIdx.x] = 0;
  __syncthreads();

  u32 in_shard = items_where<own.items>(
      [&](int item) { return hashes[item] != 0 && scale_hash(hashes[item], sample_shards) == blockIdx.x; });
  for (; in_shard != 0; in_shard &= in_shard - 1) {
    const u32 hash = load<u32>(args.scratch->hashes + own.row(__ffs(static_cast<int>(in_shard)) - 1));
#pragma unroll 1
    for (u32 probe = 0; probe < most_probes; ++probe) {
      const u32 slot = (hash + probe) % slots;
      u32 found = shared_memory::read(tags + slot);
      if (found == 0) found = atomicCAS(tags + slot, 0, hash);
      if (found != 0 && found != hash) continue;
      atomicAdd(counts + slot, 1);
      break;
    }
  }
  __syncthreads();

  const u32 count = counts[threadIdx.x];
  const u32 warp = threadIdx.x / warp_size;
  range = warp_range(range);
  const u32 warp_commonest = __reduce_max_sync(all_lanes, count);
  if (lane() == 0) {
    warp_ranges[warp][0] = range.low;
    warp_ranges[warp][1] = range.high;
    commonest[warp] = warp_commonest;
  }
  const auto keys_where = [](bool holds) { return static_cast<u32>(__syncthreads_count(holds)); };
  shard_signal signal{
      keys_where(count > 0), keys_where(count == 1), keys_where(count == 2), keys_where(count == 3), 0, 1};
  if (warp != 0) return;
  signal.commonest = __reduce_max_sync(all_lanes, commonest[lane()]);
  range = warp_range({warp_ranges[lane()][0], warp_ranges[lane()][1]});
  if (lane() != 0) return;
  if (blockIdx.x < ranged_parts(args)) {
    args.ranges->parts[blockIdx.x] = range;
    __threadfence_system();
  }
  args.signals[blockIdx.x] = bits_as<u64>(signal);
}

}  // namespace

void launch_sample(const queue& on, const sample_args& args) {
  launch(on, read_sample, {divide_up(args.rows.count, reading_threads), reading_threads}, args);
  launch(on, count_sample, {sample_shards, counting_threads}, args);
}

}  // namespace warpkey::detail::cuda
