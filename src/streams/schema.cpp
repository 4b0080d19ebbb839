#include "streams/schema.hpp"

#include <algorithm>
#include <utility>

#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/copier.hpp"
#include "ops/dictionary.hpp"
#include "ops/in_memory.hpp"
#include "ops/nested.hpp"
#include "ops/validate.hpp"
#include "warpkey/copy.hpp"
#include "warpkey/error.hpp"

namespace warpkey {
namespace detail {
namespace {

data_type comparable_type(const column_view& values, layouts strings) {
  const data_type& type = value_type(values);
  const bool has_views = info_of(type.id).form == layout::views;
  if (!has_views && (offset_width(type) == 0 || strings == layouts::same)) return type;
  return is_nested(type) ? type_id::large_list : large_form(type.id);
}

bool have_one_type(const column_view& a, const column_view& b, layouts strings) {
  const auto are_alike = [&](const child_view& x, const child_view& y) {
    return have_one_type(*x.values, *y.values, strings) && (a.type.id != type_id::structure || x.name == y.name);
  };
  const bool are_coded_alike = !a.dictionary == !b.dictionary && (!a.dictionary || a.type == b.type);
  return comparable_type(a, strings) == comparable_type(b, strings) && (strings == layouts::any || are_coded_alike) &&
         std::ranges::equal(a.children, b.children, are_alike);
}

column conformed(context& ctx, std::string_view name, column values, const column_view& like, i64 most_entries);

/// Floats that are equal keys may have different bits, which each row keeps.
column_view by_bits(column_view values) {
  if (kind_of(values.type) != value_kind::floating) return values;
  const i32 width = byte_width(values.type);
  values.type = width == 8 ? type_id::uint64 : width == 4 ? type_id::uint32 : type_id::uint16;
  return values;
}

column encoded(context& ctx, std::string_view name, const column& values, const column_view& like, i64 most_entries) {
  backend& device = ctx.backend();
  const column_names key{"v"};
  const column_view earlier =
      like.dictionary->slice(0, like.dictionary->size <= most_entries ? like.dictionary->size : 0);
  const column both = copier(device, device)(name, {earlier, values});
  const table all = in_memory::distinct(ctx, {{"v", by_bits(both)}}, {}, keep::first);
  // Nulls match nothing, so they get no entry.
  table entries =
      in_memory::join(ctx, all, all, key, key, {.how = join_kind::semi, .order = join_order::left}, join_kind::semi);
  const auto width = static_cast<u32>(byte_width(like.type));
  if (entries.rows() > entries_named_by(like.type)) {
    if (earlier.size != 0) return encoded(ctx, name, values, like, 0);
    throw overflow_error(describe(name) + " has " + std::to_string(entries.rows()) +
                         " values, more than dictionary codes of type " + to_string(like.type) + " can number");
  }
  column places =
      join_indices(ctx, {{"v", by_bits(values)}}, entries, {.how = join_kind::left, .order = join_order::left}).right;
  column_buffers result{.data = device.allocate(values.size() * width)};
  device.run(convert_integers{ref_of(places), result.data.data(), width}, values.size());
  result.validity = std::move(places).release().validity;
  const i64 count = entries.rows();
  column stored = std::move(std::move(entries).release().front().values);
  if (kind_of(both.type()) == value_kind::floating)
    stored = {both.type(), count, device.location, std::move(stored).release()};
  result.dictionary = std::make_unique<column>(conformed(ctx, name, std::move(stored), *like.dictionary, 0));
  return {like.type, values.size(), device.location, std::move(result)};
}

column conformed(context& ctx, std::string_view name, column values, const column_view& like, i64 most_entries) {
  if (like.dictionary) return encoded(ctx, name, values, like, most_entries);
  backend& device = ctx.backend();
  data_type type = values.type();
  const i64 rows = values.size();
  const bool has_wide_offsets = offset_width(type) == 8 && offset_width(like.type) == 4;
  const bool narrows_offsets = has_wide_offsets && read_offset(device, values, rows) <= INT32_MAX;
  const bool narrows_numbers = type.id == type_id::int64 && like.type.id == type_id::int32;
  column_buffers own = std::move(values).release();
  if (narrows_offsets) own.offsets = resize_words(device, {own.offsets.data()}, rows + 1, 4);
  if (narrows_numbers) own.data = resize_words(device, {own.data.data()}, rows, 4);
  for (std::size_t at = 0; at < own.children.size(); ++at) {
    column& child = *own.children[at].values;
    child = conformed(ctx, name, std::move(child), *like.children[at].values, most_entries);
  }
  return {narrows_offsets || narrows_numbers ? like.type : type, rows, device.location, std::move(own)};
}

}  // namespace

void require_types_of(const table_view& schema, const table_view& rows, layouts strings) {
  if (!std::ranges::equal(schema.columns(), rows.columns(), {}, &named_view::name, &named_view::name))
    throw type_error("a batch has other columns than the first, or has them in another order");
  for (std::size_t at = 0; at < schema.columns().size(); ++at) {
    const auto& [name, expected] = schema.columns()[at];
    if (const column_view& found = rows.columns()[at].values; !have_one_type(expected, found, strings)) {
      throw type_error(describe(name) + " has type " + describe_type(expected) + ", but in a later batch " +
                       describe_type(found));
    }
  }
}

table conformed(context& ctx, table rows, const table_view& schema, i64 most_entries) {
  std::vector<named_column> columns = std::move(rows).release();
  for (std::size_t at = 0; at < columns.size(); ++at) {
    auto& [name, values] = columns[at];
    values = conformed(ctx, name, std::move(values), schema.columns()[at].values, most_entries);
  }
  return table(std::move(columns));
}

std::string unused_name(std::string wanted, const table_view& rows) {
  while (std::ranges::contains(rows.columns(), wanted, &named_view::name)) wanted += '#';
  return wanted;
}

}  // namespace detail

table concat(context& ctx, const std::vector<table_view>& parts) {
  if (parts.empty()) throw invalid_argument("concat needs at least one table");
  for (const table_view& part : parts) {
    detail::validate(ctx.backend(), part);
    detail::require_types_of(parts.front(), part, detail::layouts::any);
  }
  return detail::conformed(ctx, detail::copier(ctx.backend(), ctx.backend())(parts), parts.front());
}

}  // namespace warpkey
