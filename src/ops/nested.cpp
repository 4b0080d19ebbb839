#include "ops/nested.hpp"

#include <utility>
#include <vector>

#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/dictionary.hpp"
#include "ops/validate.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail {
namespace {

using role = encode_part::role;

/// Codes for every row, null or not.
column_buffers encode(backend& device, std::string_view name, const column_view& values) {
  std::vector<column_buffers> children;
  std::vector<encode_part> parts;
  std::optional<comparable_values> flat;
  const auto with_codes_of = [&](role part, const column_view& child) {
    const column_buffers& codes = children.emplace_back(encode(device, name, child));
    return encode_part{part, ref_of(values), codes.offsets.data<i64>(), codes.data.data<u8>()};
  };
  if (values.type.id == type_id::structure) {
    parts.push_back({role::marker, ref_of(values)});
    for (const child_view& field : values.children)
      parts.push_back(with_codes_of(role::field, field_of(values, field)));
  } else if (!is_nested(values.type)) {
    parts.push_back({role::flat, flat.emplace(device, name, values).source()});
  } else if (values.size != 0) {
    const column_ref bounds = bounds_of(values);
    const i64 first = read_offset(device, values, 0);
    const i64 last = read_offset(device, values, values.size);
    parts.push_back(with_codes_of(role::list, values.children.front().values->slice(first, last - first)));
    parts.back().bounds = bounds;
    parts.back().first_element = first;
  }

  const auto run_parts = [&](const buffer& cursors, const buffer& output) {
    for (encode_part& part : parts) {
      part.cursors = cursors.data<i64>();
      part.output = output.data<u8>();
      device.run(part, values.size);
    }
  };
  column_buffers codes{.offsets = device.allocate_zeroed<i64>(values.size + 1)};
  run_parts(codes.offsets, {});
  const i64 total =
      device.scan({.values = codes.offsets.data<i64>(), .count = values.size, .wait = waiting::for_total});
  codes.data = device.allocate_text(total);
  run_parts(copy_of(device, codes.offsets.data(), codes.offsets.size()), codes.data);
  return codes;
}

}  // namespace

column encode_nested(backend& device, std::string_view name, const column_view& values) {
  column_buffers codes = encode(device, name, values);
  codes.validity = gather_validity(device, ref_of(values), row_list::all(values.size));
  return {type_id::large_binary, values.size, device.location, std::move(codes)};
}

column_ref bounds_of(const column_view& lists) {
  return column_ref::array(ref_of(lists).index, offset_width(lists.type), value_kind::signed_integer);
}

list_layout::list_layout(backend& device, buffer lengths, const row_list& picks, const column_ref& starts)
    : count(picks.count),
      offsets(std::move(lengths)),
      total(device.scan({.values = offsets.data<i64>(), .count = count, .wait = waiting::for_total})),
      positions(device.allocate<i64>(total)) {
  device.run(locate_elements{offsets.data<i64>(), count, {picks.indices}, starts, positions.data<i64>()}, total);
}

column list_layout::finish(backend& device, type_id type, child_column child, buffer validity) && {
  const bool is_large = type == type_id::large_list || total > INT32_MAX;
  column_buffers result{
      .validity = std::move(validity),
      .offsets = is_large ? std::move(offsets) : resize_words(device, {offsets.data()}, count + 1, 4)};
  result.children.push_back(std::move(child));
  return {is_large ? type_id::large_list : type_id::list, count, device.location, std::move(result)};
}

column gather_nested(backend& device, const column_view& values, const row_list& rows) {
  const column_ref source = ref_of(values);
  buffer validity = gather_validity(device, source, rows);
  if (values.type.id == type_id::structure) {
    column_buffers result{.validity = std::move(validity)};
    for (const child_view& field : values.children)
      result.children.emplace_back(field.name, gather(device, field_of(values, field), rows));
    return {values.type, rows.count, device.location, std::move(result)};
  }
  buffer lengths = device.allocate<i64>(rows.count + 1);
  device.run(gather_lengths{source, {rows.indices}, lengths.data<i64>()}, rows.count);
  list_layout layout(device, std::move(lengths), rows, bounds_of(values));
  const child_view& child = values.children.front();
  child_column elements(child.name, gather(device, *child.values, layout.elements()));
  return std::move(layout).finish(device, values.type.id, std::move(elements), std::move(validity));
}

std::string describe_type(const column_view& values) {
  std::string text = to_string(value_type(values));
  for (const child_view& child : values.children) {
    text += &child == &values.children.front() ? "<" : ", ";
    text += (values.type.id == type_id::structure ? child.name + ": " : "") + describe_type(*child.values);
  }
  return values.children.empty() ? text : text + ">";
}

}  // namespace warpkey::detail
