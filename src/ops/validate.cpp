#include "ops/validate.hpp"

#include <algorithm>
#include <string>

#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "ops/nested.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail {
namespace {

[[noreturn]] void refuse(std::string_view name, const std::string& cause) {
  throw invalid_argument(describe(name) + " " + cause);
}

void validate_pointer(const backend& device, std::string_view name, const void* address, i32 alignment) {
  if (const auto fault = pointer_fault(device, address, alignment)) refuse(name, *fault);
}

void validate_children(const backend& device, std::string_view name, const column_view& values, int depth) {
  const bool is_struct = values.type.id == type_id::structure;
  if (!is_struct && values.children.size() != (is_nested(values.type) ? 1U : 0U)) {
    refuse(name, "has " + std::to_string(values.children.size()) + " children, which a " + to_string(values.type) +
                     " cannot");
  }
  for (const child_view& child : values.children) {
    if (depth == deepest_nesting) throw limit_error(describe(name) + " is nested more than 32 deep");
    if (is_struct && child.values->size - values.offset < values.size)
      refuse(name, "has too few rows in its field '" + child.name + "'");
    validate_shape(device, name, *child.values, depth + 1);
  }
}

void validate_ranges(backend& device, std::string_view name, const column_view& values, const row_list& rows) {
  const bool has_views = info_of(values.type.id).form == layout::views;
  if (values.size == 0 || (!has_views && offset_width(values.type) == 0)) return;
  const i64 limit = has_views ? values.view_buffer_count.value_or(values.view_buffers != nullptr ? INT64_MAX : 0)
                    : is_nested(values.type) ? values.children.front().values->size
                                             : values.data_bytes.value_or(values.data != nullptr ? INT64_MAX : 0);
  if (!raises_flag(device, check_ranges{ref_of(values), limit, values.view_buffer_sizes, {rows.indices}}, rows.count))
    return;
  if (has_views) refuse(name, "has a view that lies outside its buffers");
  refuse(name, "has offsets that are negative or decrease" +
                   (limit == INT64_MAX ? "" : ", or pass the end at " + std::to_string(limit)));
}

void validate_contents(backend& device, std::string_view name, const column_view& values, coverage covered) {
  if (values.is_trusted) return;
  const bool is_whole = covered == coverage::whole;
  if (const auto& entries = values.dictionary) {
    require_in_range(device, values, entries->size, "a dictionary code of " + describe(name));
    validate_ranges(device, name, *entries, is_whole ? row_list::all(entries->size) : row_list::of(values));
  }
  validate_ranges(device, name, values, row_list::all(values.size));
  for (const child_view& child : values.children) {
    column_view part = values.type.id == type_id::structure ? field_of(values, child) : *child.values;
    if (!is_whole && offset_width(values.type) != 0) {
      const i64 first = values.size != 0 ? read_offset(device, values, 0) : 0;
      part = part.slice(first, values.size != 0 ? read_offset(device, values, values.size) - first : 0);
    }
    validate_contents(device, name, part, covered);
  }
}

}  // namespace

std::optional<std::string> pointer_fault(const backend& device, const void* address, i32 alignment) {
  if (address == nullptr || device.location.kind == device_kind::cpu) return std::nullopt;
  if (!device.can_read(address)) {
    return "is not in the memory of device " + to_string(device.location) + "; copy host data with from_host";
  }
  if (bits_as<u64>(address) % alignment != 0) return "is not aligned to " + std::to_string(alignment) + " bytes";
  return std::nullopt;
}

std::string describe(std::string_view name) { return "column '" + std::string(name) + "'"; }

const data_type& value_type(const column_view& values) {
  return values.dictionary ? values.dictionary->type : values.type;
}

i64 read_offset(backend& device, const column_view& values, i64 row) {
  const u8* entries = ref_of(values).index;
  if (offset_width(values.type) == 4) return device.read(reinterpret_cast<const i32*>(entries + (4 * row)));
  return device.read(reinterpret_cast<const i64*>(entries + (8 * row)));
}

void validate_shape(const backend& device, std::string_view name, const column_view& values, int depth) {
  const type_info& info = info_of(values.type.id);
  const i32 width = byte_width(values.type);
  if (values.size < 0 || values.offset < 0 || width < 0) refuse(name, "has a negative size, offset or width");
  if (values.location && *values.location != device.location) {
    refuse(name,
           "is on device " + to_string(*values.location) + ", but the context is on " + to_string(device.location));
  }
  if (values.dictionary) {
    if (info.family != type_family::integer) {
      throw type_error(describe(name) + " has dictionary codes of type " + to_string(values.type) + ", not integers");
    }
    if (values.dictionary->dictionary) throw type_error(describe(name) + " is a dictionary of dictionaries");
    if (is_nested(values.dictionary->type)) throw type_error(describe(name) + " is a dictionary of structs or lists");
    validate_shape(device, name, *values.dictionary);
  }
  validate_children(device, name, values, depth);
  if (values.size == 0) return;

  const i32 offset_bytes = offset_width(values.type);
  if (offset_bytes != 0 && values.offsets == nullptr) refuse(name, "has rows but no offsets");
  if ((width != 0 || info.form == layout::bits) && values.data == nullptr) refuse(name, "has rows but no data");
  const i32 alignment = info.kind != value_kind::bytes ? std::clamp(width, 1, 8) : info.form == layout::views ? 4 : 1;
  validate_pointer(device, name, values.data, alignment);
  validate_pointer(device, name, values.validity, 1);
  if (offset_bytes != 0) validate_pointer(device, name, values.offsets, offset_bytes);
  if (info.form == layout::views) validate_pointer(device, name, static_cast<const void*>(values.view_buffers), 8);
  validate_pointer(device, name, values.view_buffer_sizes, 8);
}

void validate(backend& device, std::string_view name, const column_view& values, coverage covered) {
  validate_shape(device, name, values);
  validate_contents(device, name, values, covered);
}

void validate(backend& device, const table_view& input, coverage covered) {
  for (const auto& [name, values] : input.columns()) validate(device, name, values, covered);
}

}  // namespace warpkey::detail
