// Stable selections on both back ends.
#pragma once

#include "warpkey/detail/execution.hpp"
#include "warpkey/detail/selection.hpp"

#ifdef __CUDACC__
#include "warpkey/detail/select_kernel.cuh"
#endif

namespace warpkey::detail::arrays {

template <class T>
selection<T> selection_of(input_array values, output_array kept, u32* marks = nullptr) {
  return {static_cast<const T*>(values.data), static_cast<T*>(kept.data), values.size, marks};
}

inline std::size_t bytes_of_marks(i64 size) { return piece_count(size, 32) * sizeof(u32); }

/// Sets a bit for each position at which `keeps(first, at)` holds.
template <class Keeps>
void mark_on_cpu(const context& ctx, i64 size, u32* marks, const Keeps& keeps) {
  for_each_chunk(ctx, size, [&](i64 /*chunk*/, i64 first, int count) {
    for (int start = 0; start < count; start += 32) {
      u32 word = 0;
      const int bits = piece_length(count - start, 32);
      for (int bit = 0; bit < bits; ++bit) word |= u32{keeps(first, start + bit)} << bit;
      marks[(first + start) / 32] = word;
    }
  });
}

template <class T, class Selector>
void select_on_cpu(const context& ctx, const selection<T>& arrays, const Selector& selector, const destination& to) {
  const temporary own_marks(ctx, arrays.marks == nullptr ? bytes_of_marks(arrays.size) : 0);
  u32* const marks = arrays.marks == nullptr ? own_marks.as<u32>() : arrays.marks;
  mark_on_cpu(ctx, arrays.size, marks,
              [&](i64 first, int at) { return selector.keeps(arrays.values + first, first, at); });
  const input_array values(arrays.values, arrays.size, sizeof(T), number_kind::other);
  results<i64>{compact_on_cpu(ctx, values, marks, arrays.kept)}.store(to);
}

template <reach Reach = reach::both, class T, class Selector>
void run_select(const context& ctx, const selection<T>& arrays, const Selector& selector, const destination& to) {
#ifdef __CUDACC__
  if (is_on_gpu(ctx)) return select_on_gpu(ctx, arrays, selector, to);
#endif
  if constexpr (Reach == reach::both) {
    select_on_cpu(ctx, arrays, selector, to);
  } else {
    refuse_device_only_functor();
  }
}

}  // namespace warpkey::detail::arrays
