#include "joins/assemble.hpp"

#include "core/type_info.hpp"
#include "joins/pairs.hpp"
#include "joins/values.hpp"
#include "ops/build.hpp"
#include "ops/nested.hpp"
#include "ops/validate.hpp"
#include "warpkey/detail/table/steps.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail::joins {
namespace {

using tables::run_step;

struct concatenate_rows {
  row_picks first;
  i64 first_count;
  row_picks second;
  bool has_second;
  index_output output;

  WK_PORTABLE void operator()(i64 at) const {
    output.set(at, at < first_count ? first[at] : has_second ? second[at - first_count] : -1);
  }
};

struct invert_bits {
  const u64* source;
  i64 bits;
  u64* target;

  WK_PORTABLE void operator()(i64 word) const {
    target[word] = ~source[word] & low_bits(smaller<i64>(bits - (64 * word), 64));
  }
};

/// Each row of a full join's key, from the left side if that has it.
struct either_side {
  column_ref columns[2];
  row_picks picks[2];

  [[nodiscard]] WK_PORTABLE int side_of(i64 at) const { return picks[0][at] >= 0 ? 0 : 1; }
};

struct pick_validity {
  either_side keys;
  u8* valid;

  WK_PORTABLE void operator()(i64 at) const {
    const int side = keys.side_of(at);
    valid[at] = keys.columns[side].is_valid(keys.picks[side][at]);
  }
};

/// For the lists of one side. Those that the other side gives start far below 0, where every element is a gap.
struct pick_lists {
  either_side keys;
  int own_side;
  column_ref bounds;
  i64* lengths;
  i64* starts;

  WK_PORTABLE void operator()(i64 at) const {
    const int side = keys.side_of(at);
    const i64 row = keys.picks[side][at];
    lengths[at] = text_at(keys.columns[side], row).size;
    starts[at] = side == own_side ? static_cast<i64>(bounds.word(row)) : INT64_MIN;
  }
};

/// Writes values of `width` bytes, or the ranges of strings.
struct pick_key {
  either_side keys;
  bool is_text;
  u32 width;
  void* output;

  WK_PORTABLE void operator()(i64 at) const {
    const column_ref& source = keys.columns[keys.side_of(at)];
    const i64 row = keys.picks[keys.side_of(at)][at];
    if (is_text) {
      static_cast<byte_range*>(output)[at] = text_at(source, row);
    } else if (source.kind == value_kind::bytes) {
      const u8* const bytes = text_at(source, row).first;
      for (u32 byte = 0; byte < width; ++byte)
        static_cast<u8*>(output)[(at * width) + byte] = bytes != nullptr ? bytes[byte] : 0;
    } else if (source.kind == value_kind::floating) {
      store_word(output, at, width, source.width == width ? source.raw(row) : limb_of(source, row, 0));
    } else {
      const u32 limbs = larger(width / 8, 1U);
      for (u32 limb = 0; limb < limbs; ++limb)
        store_word(output, (at * limbs) + limb, smaller(width, 8U), limb_of(source, row, limb));
    }
  }
};

buffer merge_validity(const context& ctx, const either_side& keys, i64 count) {
  if (keys.columns[0].validity == nullptr && keys.columns[1].validity == nullptr) return {};
  const buffer valid = ctx.allocate(count);
  run_step(ctx, count, pick_validity{keys, valid.data<u8>()});
  return bitmap_of(ctx.backend(), column_ref::array(valid.data(), 1), count);
}

column merge_nested(const context& ctx, std::string_view name, const column_view& left, const row_list& left_rows,
                    const column_view& right, const row_list& right_rows) {
  backend& device = ctx.backend();
  const i64 count = left_rows.count;
  const either_side keys{{ref_of(left), ref_of(right)}, {{left_rows.indices}, {right_rows.indices}}};
  column_buffers result{.validity = merge_validity(ctx, keys, count)};
  if (left.type.id == type_id::structure) {
    for (const child_view& field : left.children) {
      const column_view other = field_of(right, right.children[result.children.size()]);
      result.children.emplace_back(field.name,
                                   merge_keys(ctx, name, field_of(left, field), left_rows, other, right_rows));
    }
    return {left.type, count, device.location, std::move(result)};
  }

  const auto lay_out = [&](int side, const column_view& lists) {
    buffer lengths = device.allocate<i64>(count + 1);
    const buffer starts = device.allocate<i64>(count);
    run_step(ctx, count, pick_lists{keys, side, bounds_of(lists), lengths.data<i64>(), starts.data<i64>()});
    return list_layout(device, std::move(lengths), row_list::all(count), column_ref::array(starts.data(), sizeof(i64)));
  };
  list_layout layout = lay_out(0, left);
  const child_view& child = left.children.front();
  child_column elements(child.name, merge_keys(ctx, name, *child.values, layout.elements(),
                                               *right.children.front().values, lay_out(1, right).elements()));
  return std::move(layout).finish(device, common_type(name, left, right).id, std::move(elements),
                                  std::move(result.validity));
}

}  // namespace

row_numbers followed_by(const context& ctx, const row_numbers& first, const row_numbers* second, i64 count) {
  buffer memory = ctx.allocate((first.count + count) * first.width);
  run_step(ctx, first.count + count,
           concatenate_rows{{list_of(first).indices},
                            first.count,
                            {list_of(second != nullptr ? *second : first).indices},
                            second != nullptr,
                            {memory.data(), first.width}});
  return {std::move(memory), first.width, first.count + count, first.has_gaps || second == nullptr};
}

counted_bitmap unmatched_in(const context& ctx, const found_leaders& found) {
  const i64 words = divide_up(found.rows, 64);
  buffer bitmap = ctx.backend().allocate<u64>(words);
  run_step(ctx, words, invert_bits{found.matched.marks().words, found.rows, bitmap.data<u64>()});
  return {ctx.backend(), std::move(bitmap), found.rows};
}

data_type common_type(std::string_view name, const column_view& left, const column_view& right) {
  const data_type& a = value_type(left);
  const data_type& b = value_type(right);
  const type_family family = info_of(a.id).family;
  if (family == type_family::nested) return a == b ? a : type_id::large_list;
  if (a == b || family == type_family::boolean) return a;
  if (family == type_family::bytes) return large_form(a.id);
  if (family == type_family::floating) return type_id::float64;
  if (family == type_family::decimal) {
    return data_type::decimal(byte_width(a) > byte_width(b) ? a.id : b.id, larger(a.precision, b.precision), a.scale);
  }
  if (kind_of(a) == kind_of(b)) return byte_width(a) > byte_width(b) ? a : b;
  const bool is_a_signed = kind_of(a) == value_kind::signed_integer;
  const i32 width = larger(byte_width(is_a_signed ? a : b), 2 * byte_width(is_a_signed ? b : a));
  if (width <= 8) return width == 2 ? type_id::int16 : width == 4 ? type_id::int32 : type_id::int64;
  throw type_error("a full join cannot merge left " + describe(name) + " of type " + to_string(a) + " with right " +
                   describe(name) + " of type " + to_string(b) + "; cast or rename one of them");
}

column merge_keys(const context& ctx, std::string_view name, const column_view& left, const row_list& left_rows,
                  const column_view& right, const row_list& right_rows) {
  if (is_nested(left.type)) return merge_nested(ctx, name, left, left_rows, right, right_rows);
  backend& device = ctx.backend();
  const data_type type = common_type(name, left, right);
  const i64 count = left_rows.count;
  const key_source sides[] = {{device, {{std::string(name), left}}}, {device, {{std::string(name), right}}}};
  const bool is_text = kind_of(type) == value_kind::bytes && type.id != type_id::fixed_binary;
  const u32 width = is_text ? sizeof(byte_range) : type.id == type_id::boolean ? 1 : byte_width(type);
  buffer values = device.allocate_text(count * width);
  const either_side keys{{sides[0].columns()[0], sides[1].columns()[0]}, {{left_rows.indices}, {right_rows.indices}}};
  run_step(ctx, count, pick_key{keys, is_text, width, values.data()});

  column_buffers result{.validity = merge_validity(ctx, keys, count)};
  data_type result_type = type;
  if (is_text) {
    column_ref ranges = column_ref::array(values.data(), sizeof(byte_range), value_kind::bytes);
    ranges.form = layout::ranges;
    result_type = gather_strings(device, {ranges, {column_ref::row_numbers()}}, count, type, result);
  } else {
    result.data =
        type.id == type_id::boolean ? bitmap_of(device, column_ref::array(values.data(), 1), count) : std::move(values);
  }
  return {result_type, count, device.location, std::move(result)};
}

}  // namespace warpkey::detail::joins
