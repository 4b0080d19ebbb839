// Scans on both back ends.
#pragma once

#include "warpkey/detail/execution.hpp"
#include "warpkey/detail/scanner.hpp"

#ifdef __CUDACC__
#include "warpkey/detail/scan_kernel.cuh"
#endif

namespace warpkey::detail::arrays {

template <class T, class Operator>
void scan_on_cpu(const context& ctx, const T* values, T* output, i64 size, const scanner<T, Operator>& steps) {
  const i64 chunks = piece_count(size, chunk_length);
  const temporary memory(ctx, (chunks + 1) * sizeof(T));
  auto* const before = memory.as<slot<T>>();
  // A lone thread takes the chunks in order, so each can hand its running total to the next.
  const bool is_serial = chunks == 1 || thread_count(ctx) == 1;
  if (!is_serial) {
    for_each_chunk(ctx, size, [&](i64 chunk, i64 first, int count) {
      before[chunk + 1].value = steps.total(values + first, count, chunk == 0);
    });
    for (i64 chunk = 2; chunk < chunks; ++chunk) {
      before[chunk].value = steps(before[chunk - 1].value, before[chunk].value);
    }
  }
  for_each_chunk(ctx, size, [&](i64 chunk, i64 first, int count) {
    const T running = steps.scan(values + first, output + first, count, before[chunk], chunk == 0);
    if (is_serial) before[chunk + 1].value = running;
  });
}

template <reach Reach = reach::both, class T, class Operator>
void run_scan(const context& ctx, input_array values, output_array output, const scanner<T, Operator>& steps) {
  if (values.size == 0) return;
  const auto* from = static_cast<const T*>(values.data);
  auto* to = static_cast<T*>(output.data);
#ifdef __CUDACC__
  if (is_on_gpu(ctx)) return scan_on_gpu(ctx, from, to, values.size, steps);
#endif
  if constexpr (Reach == reach::both) {
    scan_on_cpu(ctx, from, to, values.size, steps);
  } else {
    refuse_device_only_functor();
  }
}

}  // namespace warpkey::detail::arrays
