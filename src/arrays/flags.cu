#include "arrays/flags.hpp"
#include "arrays/numbers.hpp"
#include "warpkey/detail/select.hpp"

namespace warpkey::detail::arrays {
namespace {

#ifdef __CUDACC__

struct flag_selector : selector_defaults {
  static constexpr bool reads_flags = true;

  const u8* flags;
};

struct by_bytes : flag_selector {
  __device__ __forceinline__ bool keeps(const void* /*part*/, i64 first, int at) const {
    return (flags + first)[at] != 0;
  }
};

struct by_bits : flag_selector {
  /// `first` is a multiple of 8.
  __device__ __forceinline__ bool keeps(const void* /*part*/, i64 first, int at) const {
    return ((flags + (first >> 3))[at >> 3] >> (at & 7) & 1) != 0;
  }
};

struct positions_by_bits : by_bits {
  static constexpr bool keeps_positions = true;
};

/// Selects all the granules of each flagged element.
struct by_elements : flag_selector {
  bool are_bits;
  u32 granules_per_element;

  __device__ __forceinline__ bool keeps(const void* /*part*/, i64 first, int at) const {
    // A segment's elements share the 64-bit division.
    const i64 base = first / granules_per_element;
    const i64 element = base + ((static_cast<u32>(first - (base * granules_per_element)) + at) / granules_per_element);
    return (flags[element >> (are_bits ? 3 : 0)] & (are_bits ? 1 << (element & 7) : 0xff)) != 0;
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it replaces the default
  [[nodiscard]] __device__ __forceinline__ i64 reported_count(i64 granules) const {
    return granules / granules_per_element;
  }
};

#endif

}  // namespace

void copy_flagged(const context& ctx, input_array values, flags wanted, output_array kept, const destination& count) {
#ifdef __CUDACC__
  if (is_on_gpu(ctx)) {
    return visit_word(granule_width(values.width, values.data, kept.data), [&]<class Granule>(Granule /*zero*/) {
      const u32 per_element = values.width / sizeof(Granule);
      selection<Granule> granules = selection_of<Granule>(values, kept);
      granules.size *= per_element;
      const flag_selector source{{}, wanted.data};
      if (per_element > 1)
        return select_on_gpu(ctx, granules, by_elements{source, wanted.are_bits, per_element}, count);
      if (wanted.are_bits) return select_on_gpu(ctx, granules, by_bits{source}, count);
      select_on_gpu(ctx, granules, by_bytes{source}, count);
    });
  }
#endif
  const temporary packed(ctx, wanted.are_bits ? 0 : bytes_of_marks(values.size));
  if (!wanted.are_bits) {
    mark_on_cpu(ctx, values.size, packed.as<u32>(), [&](i64 first, int at) { return wanted.data[first + at] != 0; });
  }
  const u32* marks = wanted.are_bits ? reinterpret_cast<const u32*>(wanted.data) : packed.as<u32>();
  results<i64>{compact_on_cpu(ctx, values, marks, kept.data)}.store(count);
}

void list_marked(const context& ctx, const u32* marks, i64 size, output_array positions, const destination& count) {
  const input_array unstored(nullptr, size, positions.width, positions.kind);
#ifdef __CUDACC__
  if (is_on_gpu(ctx)) {
    const positions_by_bits selector{{{{}, reinterpret_cast<const u8*>(marks)}}};
    if (positions.width == 4) return select_on_gpu(ctx, selection_of<u32>(unstored, positions), selector, count);
    return select_on_gpu(ctx, selection_of<u64>(unstored, positions), selector, count);
  }
#endif
  results<i64>{compact_on_cpu(ctx, unstored, marks, positions.data)}.store(count);
}

}  // namespace warpkey::detail::arrays
