#pragma once

#include "cuda/runtime.hpp"
#include "keys/sample.hpp"
#include "keys/wide_key.hpp"

namespace warpkey::detail::cuda {

struct sample_scratch {
  u32 hashes[sample_rows::most];
  /// One per part and warp.
  value_range ranges[packed_key::capacity][sample_rows::most / 32];
};

/// Each counts the keys of one range of hashes.
inline constexpr int sample_shards = mailbox::most_signals;

/// A shard's frequencies as a signal.
struct shard_signal {
  u64 distinct : 11;
  u64 once : 11;
  u64 twice : 11;
  u64 thrice : 11;
  u64 commonest : 19;
  u64 has_arrived : 1;
};

struct sample_ranges {
  value_range parts[packed_key::capacity];
};

struct sample_args {
  wide_key key;
  sample_rows rows;
  sample_scratch* scratch;
  sample_ranges* ranges;
  u64* signals;
};

void launch_sample(const queue& on, const sample_args& args);

}  // namespace warpkey::detail::cuda
