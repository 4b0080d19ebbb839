#include "joins/keys.hpp"

#include <utility>

#include "core/type_info.hpp"
#include "joins/values.hpp"
#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "ops/nested.hpp"
#include "ops/validate.hpp"
#include "warpkey/detail/table/atomics.hpp"
#include "warpkey/detail/table/steps.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail::joins {
namespace {

constexpr u32 too_many_bits = 65;

/// Without the bit for null.
u32 value_bits(const column_ref& build) {
  if (build.kind == value_kind::bytes || build.width > 8) return too_many_bits;
  if (build.kind == value_kind::boolean) return 1;
  return build.kind == value_kind::floating ? 64 : 8 * build.width;
}

u32 packed_bits(const column_ref& build, bool nulls_equal) {
  return value_bits(build) + (nulls_equal && build.validity != nullptr ? 1 : 0);
}

/// Adds one column to each row's word.
struct add_column {
  column_ref own;
  column_ref build;
  bool has_null_code;
  bool is_first;
  /// 0 for a hash.
  u32 bits;
  u32 shift;
  u64 seed;
  bool has_constant_hash;
  index_output words;
  u8* mask;

  WK_PORTABLE void operator()(i64 row) const {
    const bool is_valid = own.is_valid(row);
    if (is_first) mask[row] = 1;
    if (is_valid ? !is_in_range(row) : !has_null_code) mask[row] = 0;
    u64 word = is_first           ? seed
               : words.width == 4 ? static_cast<const u32*>(words.data)[row]
                                  : static_cast<const u64*>(words.data)[row];
    if (bits != 0) {
      word |= (is_valid ? limb_of(own, row, 0) & low_bits(bits) : has_null_code ? 1ULL << bits : 0) << shift;
    } else {
      // Null goes by a step that no value takes, or the two would collide under every seed.
      word = has_constant_hash ? 0 : is_valid ? hash_into(word, row) : avalanche(avalanche(word) + word + 1);
    }
    words.set(row, word);
  }

  /// Integers of the build column's type without nulls need no decision per row.
  void on_range(i64 begin, i64 end) const {
    const bool is_integer = own.kind == value_kind::signed_integer || own.kind == value_kind::unsigned_integer;
    if (bits == 0 || !is_integer || own.kind != build.kind || own.width != build.width || own.validity != nullptr)
      return tables::run_rows(*this, begin, end);
    if (is_first) memset(mask + begin, 1, end - begin);
    const auto add_to = [&, column = own, shift = shift, starts = is_first](auto* output) {
      for (i64 row = begin; row < end; ++row) output[row] = (starts ? 0 : output[row]) | (column.raw(row) << shift);
    };
    words.width == 4 ? add_to(static_cast<u32*>(words.data)) : add_to(static_cast<u64*>(words.data));
  }

 private:
  /// Whether the build column's type has this value.
  [[nodiscard]] WK_PORTABLE bool is_in_range(i64 row) const {
    if (build.kind != value_kind::signed_integer && build.kind != value_kind::unsigned_integer) return true;
    const u32 last = limb_count(build) - 1;
    const u64 top = limb_of(own, row, last);
    if (last == 0 && build.extend(top & low_bits(8 * build.width)) != top) return false;
    const u64 beyond = build.kind == value_kind::signed_integer && top >= sign_bit ? ~0ULL : 0;
    for (u32 limb = last + 1; limb <= limb_count(own); ++limb) {
      if (limb_of(own, row, limb) != beyond) return false;
    }
    return true;
  }

  [[nodiscard]] WK_PORTABLE u64 hash_into(u64 hash, i64 row) const {
    if (own.kind == value_kind::bytes) {
      const byte_range text = own.bytes(row);
      hash = text_head::of(text).fold(avalanche(hash + text.size), text,
                                      [](u64 sum, u64 word) { return avalanche(sum ^ word); });
    } else {
      for (u32 limb = 0; limb < limb_count(build); ++limb) hash = avalanche(hash ^ limb_of(own, row, limb));
    }
    return hash;
  }
};

struct scale_to_parts {
  const u64* hashes;
  u32 parts;
  u32* output;

  WK_PORTABLE void operator()(i64 row) const { output[row] = scale_hash(static_cast<u32>(hashes[row] >> 32), parts); }
};

struct compare_column {
  column_ref own;
  column_ref build;
  row_matches matches;

  WK_PORTABLE void operator()(i64 row) const {
    const i64 other = matches[row];
    if (other < 0 || are_equal(row, other)) return;
    matches.rows.set(row, ~0ULL);
    atomic::add(matches.bitmap + (row / 64), -(1ULL << (row % 64)));
  }

  /// What a CPU prefetches: the build side's strings are read in no order.
  [[nodiscard]] const void* first_address(i64 row) const {
    const i64 other = matches[row];
    const bool has_text = other >= 0 && build.kind == value_kind::bytes && build.is_valid(other);
    return has_text ? build.bytes(other).first : nullptr;
  }

 private:
  /// A value that has got this far is in the build column's range.
  [[nodiscard]] WK_PORTABLE bool are_equal(i64 row, i64 other) const {
    if (!own.is_valid(row) || !build.is_valid(other)) return own.is_valid(row) == build.is_valid(other);
    if (own.kind == value_kind::bytes) return bytes_equal(own.bytes(row), build.bytes(other));
    for (u32 limb = 0; limb < limb_count(build); ++limb) {
      if (limb_of(own, row, limb) != limb_of(build, other, limb)) return false;
    }
    return true;
  }
};

bool are_comparable(const data_type& a, const data_type& b) {
  const type_family family = info_of(a.id).family;
  if (family != info_of(b.id).family) return false;
  if (family == type_family::bytes) return large_form(a.id) == large_form(b.id);
  if (family == type_family::decimal) return a.scale == b.scale;
  return (family != type_family::instant && family != type_family::duration) || a == b;
}

/// Nested keys are compared by their codes, in which numbers keep their width.
bool are_comparable(const column_view& a, const column_view& b, bool is_inside = false) {
  const data_type& x = value_type(a);
  const data_type& y = value_type(b);
  if (!is_nested(x) || !is_nested(y)) {
    const bool has_one_code = kind_of(x) == value_kind::bytes || kind_of(x) == value_kind::boolean ||
                              (kind_of(x) == kind_of(y) && byte_width(x) == byte_width(y));
    return are_comparable(x, y) && (!is_inside || has_one_code);
  }
  const bool is_struct = x.id == type_id::structure;
  if (is_struct != (y.id == type_id::structure) || a.children.size() != b.children.size()) return false;
  for (std::size_t at = 0; at < a.children.size(); ++at) {
    if (is_struct && a.children[at].name != b.children[at].name) return false;
    if (!are_comparable(*a.children[at].values, *b.children[at].values, true)) return false;
  }
  return true;
}

}  // namespace

void require_comparable(const table_view& left, const table_view& right) {
  const std::size_t count = left.columns().size();
  if (count == 0 || count != right.columns().size()) {
    throw invalid_argument("a join needs the same number of key columns on each side, and at least one; the left has " +
                           std::to_string(count) + " and the right " + std::to_string(right.columns().size()));
  }
  for (std::size_t at = 0; at < count; ++at) {
    const auto& [left_name, left_values] = left.columns()[at];
    const auto& [right_name, right_values] = right.columns()[at];
    if (are_comparable(left_values, right_values)) continue;
    throw type_error("cannot join left " + describe(left_name) + " of type " + describe_type(left_values) +
                     " to right " + describe(right_name) + " of type " + describe_type(right_values) +
                     "; cast one of them");
  }
}

buffer parts_of(const context& ctx, const table_view& keys, u32 parts, u64 seed) {
  const buffer hashes = ctx.backend().allocate<u64>(keys.rows());
  const buffer unused_mask = ctx.allocate(keys.rows());
  bool is_first = true;
  for (const auto& [name, values] : keys.columns()) {
    const comparable_values own(ctx.backend(), name, values);
    // As for a join to the widest type that the column compares with.
    const bool is_decimal = info_of(value_type(values).id).family == type_family::decimal;
    tables::run_step(ctx, keys.rows(),
                     add_column{.own = own.source(),
                                .build = {.width = is_decimal ? 32U : 8U, .kind = value_kind::bytes},
                                .has_null_code = true,
                                .is_first = std::exchange(is_first, false),
                                .seed = avalanche(~seed),
                                .has_constant_hash = ctx.backend().overrides.constant_hash,
                                .words = {hashes.data(), sizeof(u64)},
                                .mask = unused_mask.data<u8>()});
  }
  buffer result = ctx.backend().allocate<u32>(keys.rows());
  tables::run_step(ctx, keys.rows(), scale_to_parts{hashes.data<u64>(), parts, result.data<u32>()});
  return result;
}

key_source::key_source(backend& device, const table_view& keys) : rows_(keys.rows()) {
  for (const auto& [name, values] : keys.columns()) {
    columns_.push_back(decoded_.emplace_back(device, name, values).source());
  }
}

key_coder::key_coder(const key_source& build, bool nulls_equal, bool has_constant_hash)
    : build_(build), nulls_equal_(nulls_equal), has_constant_hash_(has_constant_hash) {
  for (const column_ref& column : build.columns()) bits_ += packed_bits(column, nulls_equal);
  if (!is_exact()) seed_ = avalanche(1);
}

bool key_coder::packs(const table_view& build, bool nulls_equal) {
  u32 bits = 0;
  for (const auto& [name, values] : build.columns()) {
    if (values.dictionary || is_nested(values.type)) return false;
    bits += packed_bits(ref_of(values), nulls_equal);
  }
  return bits <= 64;
}

key_words key_coder::encode(const context& ctx, const key_source& keys) const {
  const auto as_batch = [&](const void* words, const u8* mask) {
    return tables::key_batch{input_array(words, keys.rows(), word_bytes(), number_kind::unsigned_integer), keys.rows(),
                             mask};
  };
  const column_ref& first = keys.columns().front();
  const bool is_integer = first.kind == value_kind::signed_integer || first.kind == value_kind::unsigned_integer;
  if (is_integer && build_.columns().size() == 1 && first.kind == build_.columns().front().kind &&
      first.width == word_bytes() && bits_ == 8 * first.width && bits_as<u64>(first.data) % first.width == 0) {
    if (first.validity == nullptr) return {as_batch(first.data, nullptr)};
    backend& device = ctx.backend();
    const buffer valid = gather_validity(device, first, row_list::all(keys.rows()));
    buffer mask = bits_to_bytes(device, valid.data<u64>(), keys.rows());
    return {as_batch(first.data, mask.data<u8>()), {}, std::move(mask)};
  }

  key_words result{{}, ctx.allocate(keys.rows() * word_bytes()), ctx.allocate(keys.rows())};
  u32 shift = 0;
  bool may_leave_out = false;
  for (std::size_t at = 0; at < keys.columns().size(); ++at) {
    const column_ref& own = keys.columns()[at];
    const column_ref& build = build_.columns()[at];
    const bool has_null_code = nulls_equal_ && build.validity != nullptr;
    const u32 bits = is_exact() ? value_bits(build) : 0;
    tables::run_step(ctx, keys.rows(),
                     add_column{own,
                                build,
                                has_null_code,
                                at == 0,
                                bits,
                                shift,
                                seed_,
                                has_constant_hash_,
                                {result.words.data(), word_bytes()},
                                result.mask.data<u8>()});
    shift += bits + (has_null_code ? 1 : 0);
    may_leave_out |= (own.validity != nullptr && !has_null_code) || own.kind != build.kind || own.width > build.width;
  }
  result.batch = as_batch(result.words.data(), may_leave_out ? result.mask.data<u8>() : nullptr);
  return result;
}

void key_coder::drop_false_matches(const context& ctx, const key_source& keys, const row_matches& matches) const {
  for (std::size_t at = 0; at < keys.columns().size() && !is_exact(); ++at) {
    tables::run_step(ctx, keys.rows(), compare_column{keys.columns()[at], build_.columns()[at], matches});
  }
}

void key_coder::change_hash() {
  has_constant_hash_ = false;
  seed_ = avalanche(seed_ + 1);
}

}  // namespace warpkey::detail::joins
