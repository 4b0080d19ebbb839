#include "ops/copier.hpp"

#include <algorithm>
#include <utility>

#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/dictionary.hpp"
#include "ops/nested.hpp"
#include "ops/validate.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail {

table copier::operator()(const std::vector<table_view>& parts) {
  std::vector<named_column> columns;
  for (const named_view& first : parts.front().columns()) {
    std::vector<column_view> own;
    own.reserve(parts.size());
    for (const table_view& part : parts) own.push_back(part.columns()[columns.size()].values);
    columns.push_back({first.name, (*this)(first.name, std::move(own))});
    if (when_ == uploads::now) kept_.clear();
  }
  return table(std::move(columns));
}

column copier::operator()(std::string_view name, std::vector<column_view> parts) {
  i64 rows = 0;
  std::vector<bit_range> validity;
  std::vector<bit_range> bits;
  std::vector<byte_range> bytes;
  for (column_view& part : parts) {
    part = flattened(part);
    rows += part.size;
    const column_ref ref = ref_of(part);
    validity.push_back({ref.validity, ref.first_validity_bit, part.size});
    bits.push_back({ref.data, ref.first_data_bit, part.size});
    bytes.push_back({ref.data, part.size * ref.stride});
  }

  const column_view& first = parts.front();
  data_type type = first.type;
  column_buffers result;
  if (std::ranges::any_of(validity, &bit_range::bitmap)) result.validity = copy_bits(validity, rows);
  if (first.dictionary) result.dictionary = std::make_unique<column>((*this)(name, {*first.dictionary}));
  if (offset_width(type) != 0) {
    type = copy_ragged(name, parts, rows, result);
  } else if (type.id == type_id::structure) {
    for (const child_view& field : first.children) {
      std::vector<column_view> fields;
      fields.reserve(parts.size());
      for (const column_view& part : parts) fields.push_back(field_of(part, part.children[result.children.size()]));
      result.children.emplace_back(field.name, (*this)(name, std::move(fields)));
    }
  } else {
    result.data = type.id == type_id::boolean ? copy_bits(bits, rows)
                                              : copy_bytes(std::move(bytes), type.id == type_id::fixed_binary);
  }
  return {type, rows, target_.location, std::move(result)};
}

void copier::upload_aside() const {
  for (const auto& [target, parts] : uploads_) target_.upload_parts(target, parts, copy_stream::aside);
}

column_view copier::flattened(const column_view& values) {
  const bool is_decoded = values.dictionary && coded_ == dictionaries::decoded;
  if (!is_decoded && info_of(values.type.id).form != layout::views) return values;
  column flat = is_decoded ? gather(source_, *values.dictionary, row_list::of(values))
                           : gather(source_, values, row_list::all(values.size));
  column_view view = flat.view();
  kept_.push_back(std::move(flat).release());
  return view;
}

buffer copier::copy_bytes(std::vector<byte_range> parts, bool are_texts) {
  std::erase_if(parts, [](byte_range part) { return part.size == 0; });
  i64 total = 0;
  for (const byte_range part : parts) total += part.size;
  buffer result = are_texts ? target_.allocate_text(total) : target_.allocate(total);
  if (source_.location != device::cpu()) {
    u8* next = result.data<u8>();
    for (const auto [first, size] : parts) {
      target_.location == source_.location ? source_.copy(next, first, size) : source_.download(next, first, size);
      next += size;
    }
  } else if (when_ == uploads::later) {
    uploads_.push_back({result.data(), std::move(parts)});
  } else {
    target_.upload_parts(result.data(), parts, copy_stream::own);
  }
  return result;
}

template <class Fill>
buffer copier::made_at_source(i64 bytes, Fill fill) {
  const bool is_there = source_.location == target_.location;
  buffer made = (is_there ? target_ : source_).allocate(bytes);
  fill(made);
  if (is_there) return made;
  const buffer& kept = kept_.emplace_back(column_buffers{.data = std::move(made)}).data;
  return copy_bytes({{kept.data<u8>(), bytes}});
}

buffer copier::copy_bits(const std::vector<bit_range>& parts, i64 total) {
  if (parts.size() == 1 && parts.front().first == 0) return copy_bytes({{parts.front().bitmap, divide_up(total, 8)}});
  return made_at_source(8 * divide_up(total, 64), [&](const buffer& bitmap) {
    source_.clear(bitmap.data(), bitmap.size());
    i64 next = 0;
    for (const auto [source, first, count] : parts) {
      const append_bits task{source, first, count, bitmap.data<u64>(), std::exchange(next, next + count)};
      source_.run(task, task.items());
    }
  });
}

data_type copier::copy_ragged(std::string_view name, const std::vector<column_view>& parts, i64 rows,
                              column_buffers& result) {
  const bool is_list = is_nested(parts.front().type);
  std::vector<i64> begins;
  std::vector<column_view> elements;
  std::vector<byte_range> bytes;
  i64 total = 0;
  u32 width = 4;
  for (const column_view& part : parts) {
    const i64 begin = begins.emplace_back(part.size == 0 ? 0 : read_offset(source_, part, 0));
    const i64 size = part.size == 0 ? 0 : read_offset(source_, part, part.size) - begin;

    if (is_list) elements.push_back(part.children.front().values->slice(begin, size));
    bytes.push_back({is_list ? nullptr : static_cast<const u8*>(part.data) + begin, size});
    total += size;
    if (offset_width(part.type) == 8 || total > INT32_MAX) width = 8;
  }

  const column_view& first = parts.front();
  const i64 offset_bytes = (rows + 1) * width;
  if (parts.size() == 1 && rows != 0 && begins.front() == 0) {
    result.offsets = copy_bytes({{ref_of(first).index, offset_bytes}});
  } else {
    result.offsets = made_at_source(offset_bytes, [&](const buffer& offsets) {
      source_.clear(offsets.data(), width);
      u8* next = offsets.data<u8>();
      i64 base = 0;
      for (std::size_t at = 0; at < parts.size(); ++at) {
        if (parts[at].size == 0) continue;
        source_.run(convert_integers{bounds_of(parts[at]), next, width, base - begins[at]}, parts[at].size + 1);
        next += parts[at].size * width;
        base += bytes[at].size;
      }
    });
  }
  if (is_list) {
    result.children.emplace_back(first.children.front().name, (*this)(name, std::move(elements)));
    return width == 8 ? type_id::large_list : type_id::list;
  }
  result.data = copy_bytes(std::move(bytes), true);
  return width == 8 ? large_form(first.type.id) : first.type;
}

}  // namespace warpkey::detail
