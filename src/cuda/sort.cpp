// Sorts by splitting the rows into ordered pieces that each fit in a block's shared memory.
#include "cuda/sort.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "cuda/partitioner.hpp"
#include "tasks/task.hpp"

namespace warpkey::detail::cuda {
namespace {

sort_job part_of(sort_job job, i64 begin, i64 end) {
  const auto skip = [&](void*& output, u32 width) {
    if (output != nullptr) output = static_cast<u8*>(output) + (begin * width);
  };
  job.rows = end - begin;
  job.words = static_cast<const u8*>(job.words) + (begin * job.word_bytes);
  job.ties = job.ties.from_row(begin);
  job.values = job.values.from_row(begin);
  skip(job.sorted_words, job.word_bytes);
  skip(job.sorted_ties.data, job.sorted_ties.width);
  skip(job.sorted_values, job.values.width);
  return job;
}

class sorter {
 public:
  sorter(cuda_backend& device, const sort_job& job)
      : device_(device), job_(job), piece_rows_(sort_piece_rows(job.word_bytes)) {
    // The kernel's own needs are fixed, so a lower limit stands for a smaller GPU only in the sizes of pieces and
    // passes.
    if (const i64 bytes = device.shared_bytes(1); bytes < 64 << 10) {
      piece_rows_ = static_cast<u32>(bytes / 64);
      fanout_bits_ = 4;
    }
    if (job.needs_ties()) carried_.operands[carried_.operand_count++] = job.ties;
    if (job.sorted_values != nullptr) carried_.operands[carried_.operand_count++] = job.values;
  }

  /// A sample that was drawn for splitters is known to be uneven, and is not surveyed again.
  strategy run(bool may_be_even) {
    if (may_be_even && job_.rows > piece_rows_ && is_short()) {
      by_merging();
      return strategy::local;
    }
    const strategy used = split(may_be_even);
    // Nothing is written before all is allocated, so that running out of memory leaves the input whole.
    for (const sort_pieces_args& args : last_steps_) launch_sort_pieces(device_.kernels, args);
    return used;
  }

 private:
  [[nodiscard]] bool is_short() const { return job_.rows <= std::min(i64{1} << 15, i64{16} * piece_rows_); }

  strategy split(bool may_be_even) {
    if (job_.rows <= piece_rows_) {
      last_steps_.push_back({.job = job_, .most_rows = piece_rows_});
      return strategy::local;
    }
    if (may_be_even && !is_short() && (job_.order.is_of_floats() ? try_curve() : try_linear_map()))
      return strategy::direct;
    by_splitters();
    return strategy::partitioned;
  }

  partitioner rows_in(u32 bits) {
    partitioner rows(device_, job_.rows, job_.word_bytes, packed_key::of_words(job_.words, job_.word_bytes), carried_,
                     bits);
    if (is_part_) rows.reuse_input();
    return rows;
  }

  /// The job on rows that have been split, which stay until the end.
  sort_job hold(partitioner rows) {
    sort_job job = job_;
    job.words = rows.keys();
    job.ties = rows.program().operands[0];
    job.values = rows.program().operands[1];
    held_.push_back(std::move(rows));
    return job;
  }

  void finish(partitioner rows, sort_pieces_args args) {
    args.starts = rows.starts();
    args.job = hold(std::move(rows));
    args.most_rows = piece_rows_;
    args.lookahead = 2 * device_.kernels.limits.processors;
    last_steps_.push_back(args);
  }

  /// For more pieces than one histogram holds: the route cuts a few ordered parts, and each is split alone.
  bool try_parts(const router& route, u32 piece_bits) {
    partitioner parts = rows_in(part_bits_for(device_, piece_bits));
    if (!parts.split(route, true, static_cast<u32>(job_.rows / 2))) return false;
    const auto filled = parts.filled_pieces();
    const sort_job whole = hold(std::move(parts));
    for (const auto& [start, end] : filled) {
      const sort_job job = part_of(whole, start, end);
      sorter part(device_, job);
      part.is_part_ = true;
      part.split(true);
      std::ranges::move(part.held_, std::back_inserter(held_));
      last_steps_.append_range(part.last_steps_);
    }
    return true;
  }

  /// Two launches and no wait, whatever the keys.
  void by_merging() {
    const u32 bits = bits_to_count(divide_up(job_.rows, std::min(piece_rows_, 2048U)));
    const auto run_rows = static_cast<u32>(divide_up(job_.rows, i64{1} << bits));
    const buffer words = device_.allocate(job_.rows * job_.word_bytes);
    const buffer ties = device_.allocate<u32>(job_.needs_ties() && job_.sorted_ties.data != nullptr ? job_.rows : 0);
    const buffer values = device_.allocate(job_.sorted_values != nullptr ? job_.rows * job_.values.width : 0);
    sort_job runs = job_;
    runs.sorted_words = words.data();
    runs.sorted_ties = {ties.data(), 4};
    runs.sorted_values = values.data();
    launch_sort_pieces(device_.kernels, {.job = runs, .piece_bits = bits, .most_rows = run_rows});
    sort_job merge = job_;
    merge.words = words.data();
    merge.ties = column_ref::array(ties.data(), 4);
    merge.values = column_ref::array(values.data(), job_.values.width);
    launch_merge(device_.kernels, {merge, bits, run_rows});
  }

  /// Evenly spread codes need no search to find their piece, and one histogram serves both passes.
  bool try_linear_map() {
    const u32 bits = bits_to_count(divide_up(4 * job_.rows, i64{3} * piece_rows_));
    auto* seen = device_.mail.as<survey_report>();
    launch_survey(device_.kernels, job_.word_bytes,
                  {job_.words, job_.order, static_cast<u32>(job_.rows), seen, device_.mail.expect_signals(1)});
    if (*device_.mail.await_signals(1, device_.stream) != survey_args::evenly_spread) return false;

    // The margin is for the rows beyond the ends of the survey.
    const u128 margin = (seen->high - seen->low) / 256;
    const u128 largest = ~u128{0} >> (128 - (8 * job_.word_bytes));
    const auto map = linear_map::between(seen->low - std::min(margin, seen->low),
                                         seen->high + std::min(margin, largest - seen->high));
    if (bits > most_histogram_bits(device_))
      return try_parts({.kind = routing::linear, .order = job_.order, .map = map}, bits);
    const auto try_share = [&](double share) {
      partitioner rows = rows_in(bits);
      const linear_map used = map.squeezed(share);
      if (!rows.split({.kind = routing::linear, .order = job_.order, .map = used}, true, piece_rows_)) return false;
      finish(std::move(rows), {.piece_bits = bits, .has_map = true, .map = used});
      return true;
    };
    // Fewer and fuller pieces are quicker, unless repeated keys make one overflow.
    const double share = std::ldexp(static_cast<double>(job_.rows), -static_cast<int>(bits)) / (0.8 * piece_rows_);
    return (share < 0.9 && job_.rows > 1 << 22 && try_share(share)) || try_share(1);
  }

  /// For pieces that a sample cuts. With 64 samples to a piece, one in a hundred million is 1.84 times the mean.
  [[nodiscard]] u32 bits_with_slack() const {
    return bits_to_count(divide_up(184 * job_.rows, i64{100} * piece_rows_));
  }

  /// As `try_linear_map`, for floats whose density is smooth.
  bool try_curve() {
    const u32 bits = bits_with_slack();
    const buffer steps = device_.allocate<u32>(value_curve::step_count);
    auto* fitted = device_.mail.as<value_curve>();
    launch_fit_curve(
        device_.kernels, job_.word_bytes,
        {job_.words, static_cast<u32>(job_.rows), fitted, steps.data<u32>(), device_.mail.expect_signals(1)});
    if (*device_.mail.await_signals(1, device_.stream) != survey_args::evenly_spread) return false;
    value_curve curve = *fitted;
    curve.flip = job_.order.is_descending() ? ~0U : 0;
    const router route{.kind = routing::curved, .curve = curve};
    if (bits > most_histogram_bits(device_)) return try_parts(route, bits);
    partitioner rows = rows_in(bits);
    if (!rows.split(route, true, piece_rows_)) return false;
    finish(std::move(rows), {.piece_bits = bits});
    return true;
  }

  void by_splitters() {
    const u32 bits = bits_with_slack();
    const i64 count = std::min<i64>(64, piece_rows_ / 32) << bits;
    const buffer words = device_.allocate(count * job_.word_bytes);
    const buffer ties = device_.allocate<u32>(count);
    // The result does not depend on the seed. Varying it keeps any one input from being slow every time.
    const auto seed = static_cast<u32>(std::chrono::steady_clock::now().time_since_epoch().count());
    device_.run(draw_sample{job_, static_cast<u32>(count), seed, words.data(), ties.data<u32>()}, count);
    const sort_job sample{.rows = count,
                          .words = words.data(),
                          .word_bytes = job_.word_bytes,
                          .order = job_.order,
                          .sorted_words = words.data(),
                          .ties = column_ref::array(ties.data(), 4),
                          .sorted_ties = {ties.data(), 4}};
    sorter(device_, sample).run(false);

    partitioner rows = rows_in(bits);
    rows.split({words.data(), ties.data<u32>(), static_cast<u32>(count), job_.order, job_.needs_ties()}, fanout_bits_);
    finish(std::move(rows), {.piece_bits = bits});
  }

  cuda_backend& device_;
  const sort_job& job_;
  u32 piece_rows_;
  u32 fanout_bits_ = most_fanout_bits;
  /// Its operands are what moves with the words.
  state_program carried_;
  /// Its input is a copy, which it may write over.
  bool is_part_ = false;
  /// Only for the memory that `last_steps_` reads. Those of a part outlive the program that they refer to.
  std::vector<partitioner> held_;
  std::vector<sort_pieces_args> last_steps_;
};

}  // namespace

void sort(cuda_backend& device, const sort_job& job) {
  device.report.width = job.width();
  device.report.used = sorter(device, job).run(device.overrides.first_strategy != strategy::partitioned);
}

}  // namespace warpkey::detail::cuda
