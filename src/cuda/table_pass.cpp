#include "cuda/table_pass.hpp"

#include <algorithm>
#include <bit>

#include "cuda/knob.hpp"

namespace warpkey::detail::cuda {
namespace {

constexpr i64 warp_rows = 32;

i64 round_up(i64 value, i64 step) { return divide_up(value, step) * step; }

addressing addressing_of(const aggregate_job& job) {
  if (job.wide == nullptr) return addressing::hashed;
  // The inline bytes quadruple the table, which only a key that repeats pays back.
  const bool repeats = job.estimate.groups * 3 <= job.rows || !job.estimate.is_sampled;
  return job.wide->is_one_text() && repeats && knob("text", 1) ? addressing::text : addressing::wide;
}

i64 stored_key_bytes(const aggregate_job& job) {
  const addressing kind = addressing_of(job);
  if (kind == addressing::hashed) return job.keys.word_bytes();
  return kind == addressing::text ? global_table::text_slot_bytes : 8;
}

i64 slot_bytes(const aggregate_job& job) { return stored_key_bytes(job) + (i64{8} * job.program.word_count); }

/// Sparse while that is free, since it shortens probes and forgives a low estimate; denser as L2 runs out.
i64 hashed_slots(const cuda_backend& device, const aggregate_job& job) {
  const i64 groups = job.estimate.groups;
  const i64 cached = device.cache_bytes() / slot_bytes(job);
  const i64 spare = std::clamp<i64>(job.rows / 256, 1024, 8192);
  const i64 sparse = std::min<i64>(std::max<i64>(knob("sp", 8) * job.estimate.most, spare), cached * knob("sparse", 0.5));
  const i64 dense = std::max(std::min(static_cast<i64>(knob("dense", 2) * groups), cached), groups * 3 / 2);
  const i64 beyond_cache = groups > cached_groups(device, job) ? knob("beyond", 2) * std::min(job.estimate.most, 2 * groups) : 0;
  return std::min({std::max({sparse, dense, beyond_cache}), static_cast<i64>(knob("perrow", 2) * job.rows), i64{UINT32_MAX - UINT16_MAX}});
}

}  // namespace

i64 cached_groups(const cuda_backend& device, const aggregate_job& job) {
  return device.cache_bytes() / slot_bytes(job) * 3 / 4;
}

group_output output_into(cuda_backend& device, const groups& target, i64 first, i64 capacity, u32 word_bytes,
                         step_status* status) {
  first = std::min(first, capacity);
  group_output output{.keys = target.keys.size() != 0 ? target.keys.data() + (first * word_bytes) : nullptr,
                      .capacity = static_cast<u32>(capacity - first),
                      .status = status,
                      .signal = device.mail.expect_signals(1)};
  std::ranges::transform(target.words, output.words, [&](const buffer& words) { return words.data<u64>() + first; });
  return output;
}

step_outcome await_outcome(cuda_backend& device) { return bits_as<step_outcome>(*device.mail.await_signals(1, device.stream)); }

table_pass::table_pass(cuda_backend& device, const aggregate_job& job, bool is_direct) : device_(device), job_(job) {
  global_table& table = contents_.table;
  table.word_bytes = job.keys.word_bytes();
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
  contents_.word_count = job.program.word_count;
  std::ranges::copy(job.program.identities, contents_.identities);

  constexpr i64 status_bytes = 128;
  memory_ = device.allocate(status_bytes + table.key_bytes + (i64{8} * table.slots * contents_.word_count));
  table.status = memory_.data<step_status>();
  table.keys = memory_.data() + status_bytes;
  table.states = reinterpret_cast<u64*>(memory_.data() + status_bytes + table.key_bytes);
  launch_clear(device.kernels, contents_);
}

shared_shape table_pass::choose_front(int threads) {
  const global_table& table = contents_.table;
  const group_estimate& estimate = job_.estimate;
  const strategy forced = device_.overrides.first_strategy;
  if (forced == strategy::global || (job_.wide != nullptr && contents_.word_count == 0)) return {};

  const i64 bytes_per_slot = table.word_bytes + (i64{8} * contents_.word_count);
  const i64 most_slots = std::min<i64>(device_.shared_bytes(1), knob("front_max", 1e9)) / bytes_per_slot / 2 * 2;
  // Shared memory comes out of L1, which holds the loads in flight, and clearing it must not outweigh the rows.
  const i64 rows_per_block = std::max<i64>(threads, job_.rows / device_.kernels.limits.processors);
  const i64 modest_slots = std::min({most_slots, static_cast<i64>(knob("front", 128 << 10)) / bytes_per_slot,
                                     std::max<i64>(threads, rows_per_block / 8)});
  const i64 most_copies = job_.program.has_float_updates() ? knob("copies", 128) : knob("int_copies", 1);
  const auto copies_within = [&](i64 room) { return static_cast<i64>(std::bit_floor<u64>(std::clamp<i64>(room, 1, most_copies))); };

  const i64 domain = round_up(job_.keys.domain, 2);
  if (table.kind == addressing::direct && domain <= most_slots) {
    is_on_chip_ = true;
    return shared_shape::of(domain, copies_within(modest_slots / domain), 1, true);
  }
  // Without a sample, a small front still absorbs any key common enough to contend.
  if (!estimate.is_sampled) return shared_shape::of(std::min<i64>(most_slots, threads * knob("tiny_front", 1)), 1, 1);

  is_on_chip_ = estimate.groups <= most_slots;
  if (is_on_chip_) {
    const i64 slots = std::clamp<i64>(std::min<i64>(knob("grow", 32) * estimate.groups, std::max(rows_per_block, 4 * estimate.groups)), modest_slots, most_slots);
    const i64 copies = copies_within(slots / (knob("roomy", 3) * estimate.groups));
    const bool is_crowded = 2 * estimate.groups > slots || estimate.is_skewed;
    return shared_shape::of(slots / copies, copies, is_crowded ? knob("probes", 3) : 8);
  }
  if (estimate.groups <= knob("catch", 4) * most_slots) return shared_shape::of(most_slots, 1, knob("probes2", 1));
  if (estimate.is_skewed || forced == strategy::local) return shared_shape::of(modest_slots, 1, 2);
  return {};
}

void table_pass::accumulate(const row_segment* segments, i64 segment_count, i64 segment_rows, u32* representatives) {
  const i64 processors = device_.kernels.limits.processors;
  const i64 warps = std::clamp<i64>(divide_up(segment_count, processors), 4, accumulate_threads / warp_rows);
  const auto threads = static_cast<int>(warps * warp_rows);
  const accumulate_args args{.packed = job_.keys.packed,
                             .wide = job_.wide != nullptr ? *job_.wide : wide_key{},
                             .program = job_.program,
                             .table = contents_.table,
                             .front = choose_front(threads),
                             .segments = segments,
                             .segment_count = static_cast<u32>(segment_count),
                             .segment_rows = static_cast<u32>(segment_rows),
                             .rows = static_cast<u32>(job_.rows),
                             .representatives = representatives};
  const std::size_t shared_bytes = args.front.slots * (args.table.word_bytes + (sizeof(u64) * contents_.word_count));
  const launch_shape shape{std::min(processors, divide_up(segment_count, warps)), threads, shared_bytes};
  switch (job_.keys.width) {
    case key_width::bits32: return launch_accumulate<key_width::bits32>(device_.kernels, shape, args);
    case key_width::bits64: return launch_accumulate<key_width::bits64>(device_.kernels, shape, args);
    case key_width::bits128: return launch_accumulate<key_width::bits128>(device_.kernels, shape, args);
    case key_width::wide: return launch_accumulate<key_width::wide>(device_.kernels, shape, args);
  }
}

void table_pass::add_all_rows(u32* representatives) {
  // A short input is spread over all threads, since each of a thread's rows may wait on memory in turn.
  const i64 threads = i64{accumulate_threads} * device_.kernels.limits.processors;
  const i64 segment_rows = warp_rows * std::min<i64>(divide_up(job_.rows, threads),
                                                     accumulate_items(job_.keys.width, job_.program.is_common()));
  accumulate(nullptr, divide_up(job_.rows, segment_rows), segment_rows, representatives);
}

void table_pass::add_segments(const row_segment* segments, u32 count) { accumulate(segments, count, 0, nullptr); }

step_outcome table_pass::emit(const groups& target, i64 first, i64 capacity) {
  launch_emit(device_.kernels,
              {contents_, output_into(device_, target, first, capacity, contents_.table.word_bytes, status())});
  return await_outcome(device_);
}

}  // namespace warpkey::detail::cuda
