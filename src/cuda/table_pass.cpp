#include "cuda/table_pass.hpp"

#include <algorithm>
#include <array>

#include "cuda/front.hpp"

namespace warpkey::detail::cuda {
namespace {

constexpr i64 warp_rows = 32;

addressing addressing_of(const aggregate_job& job) {
  if (job.wide == nullptr) return addressing::hashed;
  // The inline bytes quadruple the table, which only a key that repeats pays back.
  const bool repeats = job.estimate.groups * 3 <= job.rows || !job.estimate.is_sampled;
  return job.wide->is_one_text() && repeats ? addressing::text : addressing::wide;
}

i64 stored_key_bytes(const aggregate_job& job) {
  const addressing kind = addressing_of(job);
  if (kind == addressing::hashed) return job.keys.word_bytes();
  return kind == addressing::text ? global_table::text_slot_bytes : 8;
}

i64 bytes_per_slot(const aggregate_job& job) { return stored_key_bytes(job) + (i64{8} * job.program.word_count); }

/// Sparse while that is free, since it shortens probes and forgives a low estimate; denser as L2 runs out.
i64 hashed_slots(const cuda_backend& device, const aggregate_job& job) {
  constexpr i64 cheap_to_clear = 1 << 17;
  const i64 groups = job.estimate.groups;
  const i64 most = job.estimate.most;
  const i64 cached = device.cache_bytes() / bytes_per_slot(job);
  const i64 sparse = std::min(std::max(8 * most, std::min(512 * most, cheap_to_clear)), cached * 3 / 4);
  const i64 dense = groups > cached_groups(device, job) ? 2 * std::min(most, 2 * groups)
                                                        : std::clamp(cached, groups * 3 / 2, 2 * groups);
  const i64 for_every_row = std::max(2 * job.rows, std::min(8 * job.rows, 4 * cheap_to_clear));
  return std::min({std::max(sparse, dense), for_every_row, i64{UINT32_MAX - UINT16_MAX}});
}

}  // namespace

i64 cached_groups(const cuda_backend& device, const aggregate_job& job) {
  return device.cache_bytes() / bytes_per_slot(job) * 3 / 4;
}

group_output output_range::for_kernel(const cuda_backend& device, u32 word_bytes, step_status* status) const {
  const i64 start = std::min(first, capacity);
  group_output output{
      .capacity = static_cast<u32>(capacity - start), .status = status, .signal = device.mail.expect_signals(1)};
  if (arrays.keys.size() != 0) output.arrays.keys = arrays.keys.data() + (start * word_bytes);
  std::ranges::transform(arrays.words, output.arrays.words,
                         [&](const buffer& words) { return words.data<u64>() + start; });
  return output;
}

step_outcome await_outcome(const cuda_backend& device) {
  return bits_as<step_outcome>(*device.mail.await_signals(1, device.stream));
}

table_pass::table_pass(cuda_backend& device, const aggregate_job& job, bool is_direct)
    : device_(device),
      job_(job),
      args_{.packed = job.keys.packed,
            .wide = job.wide != nullptr ? *job.wide : wide_key{},
            .program = job.program,
            .rows = static_cast<u32>(job.rows)} {
  global_table& table = args_.table;

  table.hash = hasher(hasher::use::table, device.overrides.constant_hash);
  table.witness_word = job.program.witness_word();
  if (is_direct) {
    table.kind = addressing::direct;
    table.slots = static_cast<u32>(round_up(job.keys.domain, 128));
    table.key_bytes = table.witness_word < 0 ? table.slots / 8 : 0;
  } else {
    table.kind = addressing_of(job);
    const i64 key_bytes = stored_key_bytes(job);
    const i64 home_slots = job.wide != nullptr ? 1 : global_table::bucket_bytes / key_bytes;
    const i64 homes = divide_up(hashed_slots(device, job), home_slots);
    table.homes = static_cast<u32>(homes);
    table.slots = static_cast<u32>(round_up((homes * home_slots) + 1, 16));
    table.key_bytes = table.slots * key_bytes;
    // Linear probing runs this long only when a table is about four fifths full.
    constexpr i64 longest_run = 256;
    table.most_probes = static_cast<u32>(job.estimate.groups >= job.rows ? UINT32_MAX : longest_run / home_slots);
  }

  constexpr i64 status_bytes = 128;
  memory_ = device.allocate(status_bytes + table.key_bytes + (i64{8} * table.slots * job_.program.word_count));
  table.status = memory_.data<step_status>();
  table.keys = memory_.data() + status_bytes;
  table.states = reinterpret_cast<u64*>(memory_.data() + status_bytes + table.key_bytes);
}

step_outcome table_pass::launch(const output_range& output) {
  const i64 processors = device_.kernels.limits.processors;
  const i64 warps = std::clamp<i64>(2 * divide_up(args_.segment_count, processors), 4, accumulate_threads / warp_rows);
  const auto threads = static_cast<int>(warps * warp_rows);
  const u32 word_bytes = job_.keys.word_bytes();
  const front_choice front = choose_front(device_, job_, args_.table.kind, threads);
  args_.front = front.shape;
  is_on_chip_ = front.holds_all;

  args_.output = output.for_kernel(device_, word_bytes, args_.table.status);
  const launch_shape shape{.blocks = std::min<i64>(processors, divide_up(args_.segment_count, 2)),
                           .threads = threads,
                           .shared_bytes = args_.front.slots * (word_bytes + (sizeof(u64) * job_.program.word_count)),
                           .is_cooperative = true};
  constexpr std::array launchers{launch_accumulate<key_width::bits32>, launch_accumulate<key_width::bits64>,
                                 launch_accumulate<key_width::bits128>, launch_accumulate<key_width::wide>};
  launchers[static_cast<std::size_t>(job_.keys.width)](device_.kernels, shape, args_);
  return await_outcome(device_);
}

step_outcome table_pass::run(const output_range& output, u32* representatives) {
  // A short input is spread over all threads, since each of a thread's rows may wait on memory in turn.
  const i64 threads = i64{accumulate_threads} * device_.kernels.limits.processors;
  const i64 items =
      std::min<i64>(divide_up(job_.rows, threads), accumulate_items(job_.keys.width, job_.program.is_common()));
  args_.segment_rows = static_cast<u32>(warp_rows * items);
  args_.segment_count = static_cast<u32>(divide_up(job_.rows, args_.segment_rows));
  args_.representatives = representatives;
  return launch(output);
}

step_outcome table_pass::run_segments(const output_range& output, const row_segment* segments, u32 count) {
  args_.segments = segments;
  args_.segment_count = count;
  return launch(output);
}

}  // namespace warpkey::detail::cuda
