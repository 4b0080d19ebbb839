// The partitioned strategy: split rows until each piece's groups fit in shared memory.
#include <algorithm>
#include <utility>

#include "cuda/aggregate.hpp"
#include "cuda/partitioner.hpp"
#include "cuda/pieces.hpp"
#include "cuda/table_pass.hpp"

namespace warpkey::detail::cuda {
namespace {

/// Empty where a key is outside the plan.
std::optional<partitioner> split_by_hash(cuda_backend& device, const aggregate_job& job, hasher::use purpose,
                                         u32 bits) {
  partitioner rows(device, job.rows, job.keys.word_bytes(), job.keys.packed, job.program, bits);
  if (!rows.split({.kind = routing::hashed, .hash = hasher(purpose, device.overrides.constant_hash)},
                  job.keys.is_guess))
    return std::nullopt;
  return rows;
}

u32 piece_slots(const cuda_backend& device, const aggregate_job& job) {
  const i64 bytes = device.shared_bytes(piece_blocks_per_processor);
  return static_cast<u32>(bytes / listed_slot_bytes(job.keys.word_bytes(), job.program.word_count) / 2 * 2);
}

/// Enough pieces for their groups to fit, and for every block to have several unless one pass would do.
u32 piece_bits(const cuda_backend& device, const aggregate_job& job) {
  constexpr i64 most_load_percent = 55;
  constexpr i64 fewest_piece_rows = 4096;
  constexpr u32 bits_for_balance = 12;
  const u32 to_fit = bits_to_count(divide_up(job.estimate.most * 100, piece_slots(device, job) * most_load_percent));
  const u32 to_spread = to_fit <= most_fanout_bits ? most_fanout_bits : bits_for_balance;
  return std::max(to_fit, std::min(to_spread, bits_to_count(job.rows / fewest_piece_rows)));
}

/// Aggregates the pieces that did not fit in one global table, and appends its groups to the output.
std::optional<i64> finish_deferred(cuda_backend& device, const aggregate_job& job, const partitioner& rows,
                                   const row_segment* segments, const output_range& output) {
  const step_status status = device.read(rows.status());
  const key_plan keys = key_plan::of_words(rows.keys(), job.keys.width);
  const i64 guess = std::min<i64>(status.deferred_rows, i64{status.deferred_pieces} * piece_slots(device, job));
  aggregate_job rest{status.deferred_rows, keys, nullptr, rows.program(), {guess, guess, true, true}, job.wants_keys};
  for (;; raise_estimate(device, rest, 16 * rest.estimate.groups)) {
    const step_outcome emitted =
        table_pass(device, rest, false).run_segments(output, segments, status.deferred_segments);
    if (emitted.is_outside_plan) return std::nullopt;
    if (!emitted.has_overflowed) return emitted.groups;
  }
}

/// Appends to the output, and returns the number of groups, even of those that had no room. Empty where a key is
/// outside the plan.
std::optional<i64> append_pieces(cuda_backend& device, const aggregate_job& job, const partitioner& rows,
                                 const output_range& output) {
  const buffer deferred = device.allocate<row_segment>((job.rows / deferred_segment_rows) + rows.pieces());
  // One block takes a whole piece, so a long one would hold up the rest.
  const auto most_rows = static_cast<u32>(std::max<i64>(32768, 2 * job.rows / rows.pieces()));
  launch_pieces(device.kernels, job.keys.word_bytes(),
                {.keys = rows.keys(),
                 .program = rows.program(),
                 .starts = rows.starts(),
                 .pieces = rows.pieces(),
                 .table = shared_shape::of(piece_slots(device, job), 1, 64),
                 .most_rows = most_rows,
                 .hash = hasher(hasher::use::table, device.overrides.constant_hash),
                 .output = output.for_kernel(device, job.keys.word_bytes(), rows.status()),
                 .deferred = deferred.data<row_segment>()});
  const step_outcome outcome = await_outcome(device);
  if (!outcome.has_deferred) return outcome.groups;
  const auto more = finish_deferred(device, job, rows, deferred.data<row_segment>(),
                                    {output.arrays, output.first + outcome.groups, output.capacity});
  return more ? std::optional(outcome.groups + *more) : std::nullopt;
}

/// For more pieces than one histogram holds: the rows are in parts that share no key, and each is split in turn.
std::optional<i64> append_parts(cuda_backend& device, const aggregate_job& job, const partitioner& parts, u32 bits,
                                const output_range& output) {
  i64 total = 0;
  for (const auto& [start, end] : parts.filled_pieces()) {
    const key_plan keys = key_plan::of_words(parts.keys() + (i64{start} * job.keys.word_bytes()), job.keys.width);
    state_program program = parts.program().from_row(start);
    // Row numbers have moved as values, so they need no new origin.
    program.first_row = job.program.first_row;
    const aggregate_job own{end - start, keys, nullptr, program, job.estimate, job.wants_keys};
    const auto rows = split_by_hash(device, own, hasher::use::pieces, bits);
    const auto found = rows ? append_pieces(device, own, *rows, {output.arrays, total, output.capacity}) : std::nullopt;
    if (!found) return std::nullopt;
    total += *found;
  }
  return total;
}

}  // namespace

std::optional<groups> aggregate_by_pieces(cuda_backend& device, const aggregate_job& job) {
  const u32 wanted = piece_bits(device, job);
  const u32 most = most_histogram_bits(device);
  // The pieces have a margin, which is worth giving up to save a pass.
  const bool likely_fits = job.estimate.groups <= (i64{piece_slots(device, job)} << most) / 2;
  const bool is_whole = wanted <= most || (likely_fits && wanted == most + 1);
  const u32 part_bits = is_whole ? 0 : part_bits_for(device, wanted);
  const u32 bits = std::min(most, wanted - part_bits);
  const auto rows =
      split_by_hash(device, job, is_whole ? hasher::use::pieces : hasher::use::parts, is_whole ? bits : part_bits);
  if (!rows) return std::nullopt;
  for (i64 capacity = output_capacity(job);; ++device.report.retries) {
    groups result = allocate_groups(device, capacity, job);
    const output_range output{result, 0, capacity};
    const auto count =
        is_whole ? append_pieces(device, job, *rows, output) : append_parts(device, job, *rows, bits, output);
    if (!count) return std::nullopt;
    result.count = *count;
    if (fits_output(job, result.count, capacity)) return result;
    capacity = result.count;
    device.clear(rows->status(), sizeof(step_status));
  }
}

}  // namespace warpkey::detail::cuda
