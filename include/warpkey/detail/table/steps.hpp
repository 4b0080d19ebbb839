// Runs a step on each of some rows, on either back end. A step has:
//   operator()(row)     the work; it may return a count
//   tally(total)        takes sums of those counts
//   first_address(row)  optional: what a CPU should prefetch for the row
//   on_range(begin, end) optional: what a CPU calls instead, from a multiple of 64
//   takes_whole_warps   optional: a GPU also calls it for the rows that fill up the last block
#pragma once

#include "warpkey/detail/execution.hpp"
#include "warpkey/detail/table/words.hpp"

#ifdef __CUDACC__
#include "warpkey/detail/launch.cuh"
#endif

namespace warpkey::detail::tables {

template <class Step>
inline constexpr bool is_counted = !std::is_void_v<decltype(std::declval<const Step&>()(i64{0}))>;

/// For a GPU context, in a file that nvcc did not compile.
[[noreturn]] void refuse_without_nvcc();

#ifdef __CUDACC__

inline constexpr int step_threads = 256;

template <class Step>
struct step_job {
  i64 rows;
  Step step;
};

template <class Step>
__global__ void __launch_bounds__(step_threads) step_kernel(const __grid_constant__ step_job<Step> job) {
  const i64 row = (i64{blockIdx.x} * step_threads) + threadIdx.x;
  if constexpr (is_counted<Step>) {
    const u32 total = __reduce_add_sync(~0U, row < job.rows ? static_cast<u32>(job.step(row)) : 0);
    if (total != 0 && threadIdx.x % 32 == 0) job.step.tally(total);
  } else if (requires { typename Step::takes_whole_warps; } || row < job.rows) {
    job.step(row);
  }
}

#endif

template <class Step>
void run_rows(const Step& step, i64 begin, i64 end) {
  [[maybe_unused]] constexpr int lookahead = 16;
  [[maybe_unused]] i64 total = 0;
  for (i64 row = begin; row < end; ++row) {
    if constexpr (requires { step.first_address(row); }) {
      if (row + lookahead < end) __builtin_prefetch(step.first_address(row + lookahead));
    }
    if constexpr (is_counted<Step>) {
      total += step(row);
    } else {
      step(row);
    }
  }
  if constexpr (is_counted<Step>) step.tally(total);
}

template <class Step>
void run_on_cpu(const context& ctx, i64 rows, const Step& shared_step) {
  arrays::for_each_chunk(ctx, rows, [&](i64 /*chunk*/, i64 first, int count) {
    // A copy cannot alias the arrays, so its fields stay in registers.
    const Step step = shared_step;
    if constexpr (requires { step.on_range(first, first); }) {
      step.on_range(first, first + count);
    } else {
      run_rows(step, first, first + count);
    }
  });
}

template <reach Reach = reach::both, class Step>
void run_step(const context& ctx, i64 rows, const Step& step) {
  if (arrays::is_on_gpu(ctx)) {
#ifdef __CUDACC__
    if (rows != 0)
      arrays::launch(ctx, step_kernel<Step>, arrays::piece_count(rows, step_threads), step_threads, {rows, step});
#else
    refuse_without_nvcc();
#endif
  } else if constexpr (Reach == reach::both) {
    run_on_cpu(ctx, rows, step);
  } else {
    arrays::refuse_device_only_functor();
  }
}

}  // namespace warpkey::detail::tables
