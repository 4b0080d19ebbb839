// Gathers strings. A warp takes a tile, 32 strings at a time.
#include "cuda/collectives.cuh"
#include "cuda/tasks.hpp"

namespace warpkey::detail::cuda {
namespace {

constexpr int text_threads = 128;
constexpr int text_warps = text_threads / warp_size;
constexpr int rounds = text_job::tile_items / warp_size;
/// One lane copies a string of up to this many bytes. A team copies a longer one.
constexpr int lane_bytes = 32;
constexpr int team_lanes = 8;
constexpr int stage_bytes = 2048;

__device__ i64 own_tile() { return (i64{blockIdx.x} * text_warps) + (threadIdx.x / warp_size); }

__device__ i64 own_item(int round) { return (own_tile() * text_job::tile_items) + (round * warp_size) + lane(); }

__device__ __forceinline__ void load_texts(const text_job& job, byte_range (&texts)[rounds]) {
  const picked_texts& from = job.texts;
  // Without a choice between them, the loads of all rounds are in flight together.
  if (from.cells == nullptr && from.source.form == layout::offsets32 && from.source.validity == nullptr) {
    i64 rows[rounds];
#pragma unroll
    for (int round = 0; round < rounds; ++round)
      rows[round] = own_item(round) < job.count ? from.picks[own_item(round)] : -1;
#pragma unroll
    for (int round = 0; round < rounds; ++round)
      texts[round] = rows[round] >= 0 ? from.source.between<i32>(rows[round]) : byte_range{};
    return;
  }
#pragma unroll
  for (int round = 0; round < rounds; ++round)
    texts[round] = own_item(round) < job.count ? from[own_item(round)] : byte_range{};
}

__global__ void __launch_bounds__(text_threads) measure_texts(const __grid_constant__ text_job job) {
  if (own_tile() >= job.tile_count()) return;
  byte_range texts[rounds];
  load_texts(job, texts);
  i64 bytes = 0;
  for (const byte_range& text : texts) bytes += text.size;
  bytes = warp_inclusive_sum(bytes);
  if (lane() == warp_size - 1) job.tiles[own_tile()] = bytes;
}

__device__ __forceinline__ u64 word_of(byte_range text, int first) {
  return leading_words<1>(text.first + first, static_cast<int>(smaller<i64>(text.size - first, 8))).words[0];
}

/// Writes aligned words, and single bytes before and after those.
__device__ __forceinline__ void copy_as_team(byte_range text, u8* target) {
  static_assert(team_lanes == 8);
  const u32 member = lane() % team_lanes;
  const u8 first_byte = load<u8>(text.first + member);
  const u8 last_byte = load<u8>(text.first + text.size - 1 - member);
#pragma unroll 2
  for (i64 at = (-bits_as<u64>(target) % 8) + (8 * member); at + 8 <= text.size; at += 8 * team_lanes)
    *reinterpret_cast<u64*>(target + at) = leading_words<1>(text.first + at, 8).words[0];
  if (member < -bits_as<u64>(target) % 8) target[member] = first_byte;
  if (member < bits_as<u64>(target + text.size) % 8) target[text.size - 1 - member] = last_byte;
}

/// Each lane's string, which starts with the bytes of `head`, goes to its own place in `target`.
__device__ __forceinline__ void copy_round(byte_range text, u64 head, u8* target, i64 place) {
  if (text.size <= lane_bytes) {
    const auto size = static_cast<int>(text.size);
#pragma unroll 1
    for (int first = 0; first < size; first += 8) {
      const u64 word = first == 0 ? head : word_of(text, first);
#pragma unroll
      for (int at = 0; at < 8; ++at) {
        if (first + at < size) target[place + first + at] = static_cast<u8>(word >> (8 * at));
      }
    }
  }
  if (!warp_any(text.size > lane_bytes)) return;
#pragma unroll 1
  for (int turn = 0; turn < team_lanes; ++turn) {
    const auto* from = bits_as<const u8*>(__shfl_sync(all_lanes, bits_as<u64>(text.first), turn, team_lanes));
    u8* const to = target + __shfl_sync(all_lanes, place, turn, team_lanes);
    const i64 size = __shfl_sync(all_lanes, text.size, turn, team_lanes);
    if (size > lane_bytes) copy_as_team({from, size}, to);
    __syncwarp();
  }
}

/// Writes bytes [begin, end) of a stage whose words line up with those of `target`.
__device__ __forceinline__ void flush(const u8* stage, u32 begin, u32 end, u8* target) {
  __syncwarp();
  const u32 words_begin = smaller((begin + 7) & ~7U, end);
  const u32 words_end = larger(end & ~7U, words_begin);
  const u32 edge = lane() < 8 ? begin + lane() : words_end + lane() - 8;
  if (edge < (lane() < 8 ? words_begin : end)) target[edge] = stage[edge];
#pragma unroll 1
  for (u32 at = words_begin + (8 * lane()); at < words_end; at += 8 * warp_size)
    *reinterpret_cast<u64*>(target + at) = *reinterpret_cast<const u64*>(stage + at);
  __syncwarp();
}

__global__ void __launch_bounds__(text_threads) copy_texts(const __grid_constant__ text_job job) {
  // Bytes written straight to device memory would take a transaction each.
  __shared__ __align__(8) u8 stages[text_warps][stage_bytes + 8];
  if (own_tile() >= job.tile_count()) return;
  u8* const stage = stages[threadIdx.x / warp_size];
  i64 start = job.tiles[own_tile()];
  byte_range texts[rounds];
  load_texts(job, texts);
  if (own_item(0) == 0) store_word(job.offsets, 0, job.offset_width, 0);
  u64 heads[rounds] = {};
#pragma unroll
  for (int round = 0; round < rounds && job.bytes != nullptr; ++round) heads[round] = word_of(texts[round], 0);

#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const byte_range text = pick(texts, round);
    const bool are_short = !warp_any(text.size > UINT32_MAX / warp_size);
    const i64 end = are_short ? warp_inclusive_sum(static_cast<u32>(text.size)) : warp_inclusive_sum(text.size);
    const i64 total = __shfl_sync(all_lanes, end, warp_size - 1);
    if (own_item(round) < job.count) store_word(job.offsets, own_item(round) + 1, job.offset_width, start + end);
    if (job.bytes != nullptr && total <= stage_bytes) {
      const u32 skew = start % 8;
      copy_round(text, pick(heads, round), stage + skew, static_cast<u32>(end - text.size));
      flush(stage, skew, skew + static_cast<u32>(total), job.bytes + (start - skew));
    } else if (job.bytes != nullptr) {
      copy_round(text, pick(heads, round), job.bytes + start, end - text.size);
    }
    start += total;
  }
}

}  // namespace

void launch_texts(const queue& on, const text_job& job) {
  launch(on, job.offsets == nullptr ? measure_texts : copy_texts,
         {divide_up(job.tile_count(), text_warps), text_threads}, job);
}

}  // namespace warpkey::detail::cuda
