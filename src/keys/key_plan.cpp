#include "keys/key_plan.hpp"

#include <algorithm>
#include <bit>

#include "core/backend.hpp"

namespace warpkey::detail {
namespace {

constexpr u32 too_many_bits = 129;
constexpr i64 domain_always_worthwhile = 4096;

u32 bits_for(u64 largest) { return static_cast<u32>(std::bit_width(largest)); }

value_range range_of_type(const column_ref& part) {
  const u64 half = 1ULL << ((8 * std::clamp(part.width, 1U, 8U)) - 1);
  switch (part.kind) {
    case value_kind::boolean: return {0, 1};
    case value_kind::signed_integer: return {sign_bit - half, sign_bit + (half - 1)};
    case value_kind::floating: return {0, half + float_format::of_width(part.width).quiet_nan()};
    case value_kind::bytes: return {0, part.form == layout::fixed ? part.width : ~0ULL};
    default: return {0, half + (half - 1)};
  }
}

/// The values, or string lengths, that a plan makes room for in one part.
struct part_span {
  column_ref column;
  value_range range;

  [[nodiscard]] bool is_text() const { return column.kind == value_kind::bytes; }

  [[nodiscard]] u64 null_codes() const { return column.validity != nullptr ? 1 : 0; }

  [[nodiscard]] u64 limit() const { return range.high - range.low; }

  [[nodiscard]] u32 bits() const {
    if (is_text()) {
      if (range.high > key_field::longest_text) return too_many_bits;
      return (8 * static_cast<u32>(range.high)) + std::max(1U, bits_for(range.high + null_codes()));
    }
    return limit() + null_codes() < limit() ? 65 : std::max(1U, bits_for(limit() + null_codes()));
  }

  [[nodiscard]] part_span padded(u64 margin) const {
    const value_range most = range_of_type(column);
    return {
        column,
        {range.low - std::min(margin, range.low - most.low), range.high + std::min(margin, most.high - range.high)}};
  }

  [[nodiscard]] part_span doubled() const { return padded(is_text() ? 1 : (limit() / 2) + 1); }

  /// Frees a code for null in a full 64-bit range by leaving out one value that real data is unlikely to hold.
  [[nodiscard]] part_span with_room_for_null() const {
    constexpr u64 unlikely = 0x1e3779b97f4a7c15;
    return !is_text() && bits() == 65 ? part_span{column, {unlikely + 1, unlikely - 1}} : *this;
  }
};

u32 total_bits(const std::vector<part_span>& spans) {
  u32 total = 0;
  for (const part_span& span : spans) total += span.bits();
  return total;
}

key_width width_for(u32 bits, key_width narrowest) {
  const int steps = static_cast<int>(bits > 32) + static_cast<int>(bits > 64) + static_cast<int>(bits > 128);
  return std::max(static_cast<key_width>(steps), narrowest);
}

key_plan pack(const std::vector<part_span>& spans, key_width narrowest) {
  key_plan plan{.width = width_for(total_bits(spans), narrowest)};
  if (plan.width == key_width::wide) return plan;

  std::vector<key_field> fields;
  for (const part_span& span : spans) {
    key_field field{.column = span.column, .bias = span.range.low, .limit = span.limit(), .place = {0, span.bits()}};
    if (span.is_text()) {
      if (span.range.high >= 8) {
        fields.push_back({.column = span.column, .limit = ~0ULL, .text_take = 8});
        field.text_skip = 8;
        field.place.bits -= 64;
      }
      field.text_take = static_cast<u8>(span.range.high - field.text_skip);
      field.bias = 0;
      field.limit = ((span.range.high + 1) << (8 * field.text_take)) - 1;
    }
    fields.push_back(field);
  }
  if (fields.size() > packed_key::capacity) return {};

  u32 shift = 0;
  for (key_field& field : fields) {
    field.place.shift = shift;
    shift += field.place.bits;
    plan.packed.fields[plan.packed.field_count++] = field;
  }
  return plan;
}

/// Sets the plan's domain if it is no more than `largest`.
bool try_domain(key_plan& plan, i64 largest) {
  if (plan.width != key_width::bits32) return false;
  const key_field& top = plan.packed.fields[plan.packed.field_count - 1];
  const u64 domain = (top.limit + (top.column.validity != nullptr ? 2 : 1)) << top.place.shift;
  if (domain > static_cast<u64>(largest)) return false;
  plan.domain = static_cast<u32>(domain);
  return true;
}

/// Shares out the word's unused bits, so that rows outside the sample are likelier to fit.
void widen(std::vector<part_span>& spans, u32 word_bits) {
  u32 spare = word_bits - total_bits(spans);
  for (bool changed = true; changed;) {
    changed = false;
    for (part_span& span : spans) {
      if (span.range.low > span.range.high) continue;
      const part_span wider = span.doubled();
      const u32 extra = wider.bits() - span.bits();
      if (extra > spare || wider.limit() == span.limit() || (!span.is_text() && wider.bits() > 64)) continue;
      spare -= extra;
      span = wider;
      changed = true;
    }
  }
}

}  // namespace

std::vector<column_ref> split_into_parts(std::span<const column_ref> columns) {
  std::vector<column_ref> parts;
  for (const column_ref& column : columns) {
    const bool aligned = bits_as<u64>(column.data) % 8 == 0;
    const bool whole_words = column.form == layout::fixed && (column.width == 8 || column.width == 16) && aligned;
    if (column.kind == value_kind::bytes ? whole_words : column.width > 8) {
      for (u32 limb = 0; limb < column.width / 8; ++limb)
        parts.push_back(column.limb(limb, value_kind::signed_integer));
    } else {
      parts.push_back(column);
    }
  }
  return parts;
}

key_plan plan_from_types(std::span<const column_ref> parts, key_width narrowest) {
  if (parts.size() > packed_key::capacity) return {};
  std::vector<part_span> spans;
  for (const column_ref& part : parts) spans.push_back({part, range_of_type(part)});
  key_plan plan = pack(spans, narrowest);
  const column_ref& first = parts.front();
  const bool is_integer = first.kind == value_kind::signed_integer || first.kind == value_kind::unsigned_integer;
  plan.packed.is_plain = plan.width <= key_width::bits64 && parts.size() == 1 && is_integer &&
                         first.validity == nullptr && first.stride == plan.word_bytes();
  try_domain(plan, domain_always_worthwhile);
  return plan;
}

key_plan plan_from_sample(std::span<const column_ref> parts, const key_sample& sample, key_width narrowest,
                          i64 largest_domain) {
  const key_plan safe = plan_from_types(parts, narrowest);
  if (parts.size() > packed_key::capacity) return safe;

  std::vector<part_span> spans;
  for (std::size_t number = 0; number < parts.size(); ++number) {
    part_span span{parts[number], sample.ranges[number]};
    if (span.range.low > span.range.high) span.range = {range_of_type(span.column).low, range_of_type(span.column).low};
    spans.push_back((span.is_text() ? span : span.padded((span.limit() / 32) + 1)).with_room_for_null());
  }
  key_plan plan = pack(spans, narrowest);
  if (!try_domain(plan, std::max(largest_domain, domain_always_worthwhile))) {
    // One string alone is better off wide than in two words: it then needs no row number beside it.
    if (plan.width >= safe.width ||
        (parts.size() == 1 && spans.front().is_text() && plan.width == key_width::bits128 && narrowest != plan.width))
      return safe;
    widen(spans, 8 * plan.word_bytes());
    if (const key_plan roomy = pack(spans, narrowest); roomy.width == plan.width) plan = roomy;
  }
  plan.is_guess = true;
  return plan;
}

stored_wide_key::stored_wide_key(backend& device, std::span<const column_ref> parts) {
  key.part_count = static_cast<int>(parts.size());
  if (key.part_count <= wide_key::inline_capacity) {
    std::ranges::copy(parts, key.inline_parts);
    return;
  }
  spill = device.allocate(parts.size_bytes());
  device.upload(spill.data(), parts.data(), parts.size_bytes());
  key.spilled = spill.data<column_ref>();
}

}  // namespace warpkey::detail
