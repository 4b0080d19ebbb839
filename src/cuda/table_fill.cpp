#include "cuda/table_fill.hpp"

#include <algorithm>

#include "cuda/partitioner.hpp"

namespace warpkey::detail::cuda {
namespace {

bool can_fill(const tables::fill_job& job) {
  const tables::insertion& rows = job.rows;
  return job.memory.segment_bits != 0 && rows.batch.keys.holds_words() && !rows.batch.keys.holds_floats() &&
         (!rows.values || rows.values.holds_words()) && rows.batch.mask == nullptr && rows.inserted == nullptr;
}

/// It reads and writes the whole table, which costs as much as inserting one row in eight slots directly. A blank
/// table has to be written anyway.
bool is_worth_filling(const tables::fill_job& job) {
  return job.rows.batch.rows >= std::max<i64>(job.memory.slot_count() / (job.is_blank ? 32 : 8), 1 << 18);
}

}  // namespace

bool try_fill_table(cuda_backend& device, const tables::fill_job& job) {
  const strategy forced = device.overrides.first_strategy;
  if (!can_fill(job) || !(forced == strategy::automatic ? is_worth_filling(job) : forced == strategy::partitioned)) {
    return false;
  }
  const tables::insertion& batch = job.rows;
  const u32 key_bytes = batch.batch.keys.width();
  const u32 value_bytes = batch.values.width();
  const auto count = static_cast<u32>(batch.batch.rows);
  const bool is_ordered = batch.values && batch.rule != tables::on_match::apply && !batch.is_unordered;
  // Looking for repeats would take a short batch longer than its numbers do.
  const bool samples = is_ordered && count >= (forced == strategy::automatic ? 1U << 23 : 2U);

  const i64 slot_words = is_ordered ? round_up(divide_up(job.memory.slot_count(), 32), 4) : 0;
  const i64 filter_words = is_ordered ? round_up(std::min<i64>(1 << 20, (count / 8) + 1), 4) : 0;
  constexpr i64 state_words = sizeof(fill_state) / sizeof(u32);
  const buffer zeroed =
      device.allocate_zeroed<u32>(state_words + slot_words + filter_words + (samples ? 2 * repeat_args::entries : 0));
  auto* const state = zeroed.data<fill_state>();
  const vote_bits votes{zeroed.data<u32>() + state_words, zeroed.data<u32>() + state_words + slot_words,
                        static_cast<u32>(32 * filter_words)};
  const buffer deferred = device.allocate<u32>(i64{1} << job.memory.segment_bits);
  if (samples) {
    launch_find_repeats(device.kernels, {batch.batch.keys.at(0), key_bytes, count,
                                         reinterpret_cast<u64*>(votes.filter + filter_words), state});
  }

  state_program carried;
  if (batch.values) carried.operands[carried.operand_count++] = column_ref::array(batch.values.at(0), value_bytes);
  if (is_ordered) carried.operands[carried.operand_count++] = column_ref::row_numbers();
  const u32 bits = std::min(job.memory.segment_bits, most_histogram_bits(device));
  partitioner rows(device, count, key_bytes, packed_key::of_words(batch.batch.keys.at(0), key_bytes), carried, bits);
  if (samples) rows.move_last_operand_only_if(&state->has_numbers);
  rows.split({.kind = routing::hashed, .hash = job.memory.segment_hash}, false);

  if (job.is_blank) device.clear(job.memory.stripes, tables::counter_stripes * sizeof(tables::counters));
  const column_ref* moved = rows.program().operands;
  const fill_args args{.memory = job.memory,
                       .is_blank = job.is_blank,
                       .rule = batch.rule,
                       .op = batch.op,
                       .kind = batch.kind,
                       .is_ordered = is_ordered,
                       .has_numbers = !samples,
                       .state = state,
                       .batch_keys = batch.batch.keys.at(0),
                       .batch_values = batch.values.at(0),
                       .rows = count,
                       .keys = rows.keys(),
                       .values = moved[0].data,
                       .numbers = reinterpret_cast<const u32*>(moved[1].data),
                       .starts = rows.starts(),
                       .shift = job.memory.segment_bits - bits,
                       .deferred = deferred.data<u32>(),
                       .votes = votes};
  launch_fill(device.kernels, key_bytes, value_bytes, args);
  launch_finish_fill(device.kernels, key_bytes, value_bytes, args);
  return true;
}

}  // namespace warpkey::detail::cuda
