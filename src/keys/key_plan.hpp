// Decides how a set of key columns travels.
#pragma once

#include <span>
#include <vector>

#include "keys/packed_key.hpp"
#include "keys/sample.hpp"
#include "keys/wide_key.hpp"
#include "warpkey/memory.hpp"
#include "warpkey/tuning.hpp"

namespace warpkey::detail {

class backend;

struct key_plan {
  key_width width = key_width::wide;
  /// Unused when the key is wide.
  packed_key packed;
  /// Where not 0, all words are below it, and it is small enough to index an array.
  u32 domain = 0;
  /// Made from a sample, so that some rows may fall outside it.
  bool is_guess = false;

  /// A wide key's groups are named by the 32-bit number of one of their rows.
  [[nodiscard]] u32 word_bytes() const {
    constexpr u32 bytes[] = {4, 8, 16, 4};
    return bytes[static_cast<int>(width)];
  }

  /// Keys that are already an array of words.
  static key_plan of_words(const void* words, key_width width) {
    key_plan plan{.width = width};
    plan.packed = packed_key::of_words(words, plan.word_bytes());
    return plan;
  }
};

/// Splits values of several whole words, such as long decimals, so that each part is one number or a run of bytes.
std::vector<column_ref> split_into_parts(std::span<const column_ref> columns);

/// A plan that holds every value of the parts' types.
key_plan plan_from_types(std::span<const column_ref> parts, key_width narrowest);

/// The plan that suits the sampled ranges, with a margin. Rows outside the sample may still fall outside it.
key_plan plan_from_sample(std::span<const column_ref> parts, const key_sample& sample, key_width narrowest,
                          i64 largest_domain);

/// A `wide_key` and the device memory behind it.
struct stored_wide_key {
  stored_wide_key(backend& device, std::span<const column_ref> parts);

  wide_key key;
  buffer spill;
};

}  // namespace warpkey::detail
