#include <algorithm>
#include <utility>

#include "cuda/aggregate.hpp"
#include "cuda/exchange.hpp"
#include "cuda/table_pass.hpp"

namespace warpkey::detail::cuda {

std::optional<groups> try_exchange(cuda_backend& device, const aggregate_job& job) {
  constexpr i64 fewest_block_rows = 128;
  const i64 block_rows =
      std::max(fewest_block_rows, round_up(divide_up(job.rows, device.kernels.limits.processors), 32));
  const i64 blocks = divide_up(job.rows, block_rows);
  const u32 word_bytes = job.keys.word_bytes();
  const i64 slot_bytes = listed_slot_bytes(word_bytes, job.program.word_count);
  const i64 extra_bytes = exchange_extra_bytes(block_rows, blocks);
  const i64 slots = std::min<i64>(4 * block_rows, (device.shared_bytes(1) - extra_bytes) / slot_bytes) / 32 * 32;
  // Every row may be a new key, and a table probes too long once it is three quarters full.
  if (4 * block_rows > 3 * slots || slots > UINT16_MAX) return std::nullopt;

  constexpr u32 most_probes = 64;
  const i64 copies = job.program.has_float_updates() ? 4 : 1;
  const bool constant_hash = device.overrides.constant_hash;
  exchange_args args{.keys = job.keys.packed,
                     .program = job.program,
                     .rows = static_cast<u32>(job.rows),
                     .block_rows = static_cast<u32>(block_rows),
                     .own_table = shared_shape::of(slots / copies, copies, most_probes),
                     .merged_table = shared_shape::of(slots, 1, most_probes),
                     .table_hash = hasher(hasher::use::table, constant_hash),
                     .owner_hash = hasher(hasher::use::pieces, constant_hash)};

  // One allocation: the status, the staged keys and words, and the runs.
  const i64 staged_rows = blocks * block_rows;
  const i64 staged_bytes = staged_rows * (word_bytes + (i64{8} * job.program.word_count));
  const buffer scratch = device.allocate(sizeof(step_status) + staged_bytes + (blocks * blocks * sizeof(row_segment)));
  std::byte* next = scratch.data() + sizeof(step_status);
  args.staged.keys = std::exchange(next, next + (staged_rows * word_bytes));
  for (int word = 0; word < job.program.word_count; ++word) {
    args.staged.words[word] = reinterpret_cast<u64*>(std::exchange(next, next + (staged_rows * 8)));
  }
  args.runs = reinterpret_cast<row_segment*>(next);

  groups result = allocate_groups(device, job.rows, job);
  args.output = output_range{result, 0, job.rows}.for_kernel(device, word_bytes, scratch.data<step_status>());
  // Each owner needs a thread in every block.
  const i64 threads = std::min<i64>(std::max(2 * block_rows, round_up(blocks, 32)), most_exchange_threads);
  launch_exchange(device.kernels, word_bytes,
                  {.blocks = blocks,
                   .threads = static_cast<int>(threads),
                   .shared_bytes = static_cast<std::size_t>((slots * slot_bytes) + extra_bytes),
                   .is_cooperative = true},
                  args);
  const step_outcome outcome = await_outcome(device);
  result.count = outcome.groups;
  if (!outcome.has_overflowed && !outcome.is_outside_plan) return result;
  ++device.report.retries;
  return std::nullopt;
}

}  // namespace warpkey::detail::cuda
