#pragma once

#include <functional>

#include "core/portable.hpp"

namespace warpkey::detail::cpu {

/// The threads to use when `requested` are asked for (0 for the default): one in a forked child, where OpenMP's
/// workers no longer exist.
int usable_threads(int requested);

/// Calls `work(job, thread)` for each job in [0, jobs), and rethrows the first exception.
void run_jobs(int threads, i64 jobs, const std::function<void(i64 job, int thread)>& work);

/// One of `parts` nearly equal ranges of [0, count). Each starts at a multiple of 64.
struct row_range {
  row_range(i64 count, i64 parts, i64 part)
      : begin(smaller(count, part * length(count, parts))), end(smaller(count, begin + length(count, parts))) {}

  i64 begin;
  i64 end;

 private:
  static i64 length(i64 count, i64 parts) { return divide_up(count, 64 * parts) * 64; }
};

/// Calls `work` on ranges that cover [0, count), in parallel if that is long enough to pay.
void run_ranges(int threads, i64 count, const std::function<void(row_range)>& work);

}  // namespace warpkey::detail::cpu
