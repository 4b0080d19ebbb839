#include <utility>
#include <vector>

#include "arrow/format.hpp"
#include "core/backend.hpp"
#include "core/type_info.hpp"
#include "ops/nested.hpp"
#include "ops/validate.hpp"
#include "warpkey/arrow.hpp"
#include "warpkey/error.hpp"
#include "warpkey/take.hpp"

namespace warpkey {
namespace {

using namespace detail;

/// Views have more.
i64 buffer_count(const data_type& type) { return 1 + (offset_width(type) != 0 ? 1 : 0) + (is_nested(type) ? 0 : 1); }

/// An array that has been moved out of the producer's struct.
class taken_array {
 public:
  explicit taken_array(ArrowArray* source) {
    if (source == nullptr || source->release == nullptr) throw invalid_argument("the Arrow array has been released");
    array_ = *source;
    source->release = nullptr;
  }

  taken_array(taken_array&& other) noexcept : array_(other.array_) { other.array_.release = nullptr; }

  taken_array(const taken_array&) = delete;
  taken_array& operator=(const taken_array&) = delete;

  ~taken_array() {
    if (array_.release != nullptr) array_.release(&array_);
  }

  column_view view(backend& device, const ArrowSchema& schema) {
    if (schema.release == nullptr) throw invalid_argument("the Arrow schema has been released");
    return view_of(device, name_of(schema), schema, array_, 0);
  }

 private:
  static std::string name_of(const ArrowSchema& schema) { return schema.name != nullptr ? schema.name : ""; }

  column_view view_of(backend& device, const std::string& name, const ArrowSchema& schema, const ArrowArray& array,
                      int depth) {
    // One more than a column may have, for the struct around a table.
    if (depth > deepest_nesting + 1) throw limit_error(describe(name) + " is nested more than 32 deep");
    column_view values(arrow::parse_format(schema.format, name), array.length, nullptr);
    values.offset = array.offset;
    values.location = device.location;
    const bool has_offsets = offset_width(values.type) != 0;
    const bool has_views = info_of(values.type.id).form == layout::views;
    const i64 buffers = buffer_count(values.type);
    if ((has_views ? array.n_buffers <= buffers : array.n_buffers != buffers) ||
        array.n_children != schema.n_children || (array.dictionary == nullptr) != (schema.dictionary == nullptr)) {
      throw invalid_argument(describe(name) +
                             " has Arrow buffers, children or a dictionary that do not fit its schema");
    }

    if (array.null_count != 0) values.validity = static_cast<const u8*>(array.buffers[0]);
    if (has_offsets) values.offsets = array.buffers[1];
    if (!is_nested(values.type)) values.data = array.buffers[buffers - 1];
    if (has_views) {
      // The list is in host memory, and ends with the buffers' sizes, which even a GPU's array may keep there.
      const i64 count = array.n_buffers - buffers - 1;
      const auto uploaded = [&](const void* words) {
        const buffer& copy = view_buffers_.emplace_back(device.allocate<i64>(count));
        device.upload(copy.data(), words, copy.size());
        return static_cast<const void*>(copy.data());
      };
      const void* const sizes = array.buffers[array.n_buffers - 1];
      values.view_buffers =
          static_cast<const void* const*>(uploaded(static_cast<const void*>(array.buffers + buffers)));
      values.view_buffer_count = count;
      if (sizes != nullptr)
        values.view_buffer_sizes = static_cast<const i64*>(device.can_read(sizes) ? sizes : uploaded(sizes));
    }
    if (array.dictionary != nullptr)
      values.dictionary =
          std::make_shared<column_view>(view_of(device, name, *schema.dictionary, *array.dictionary, depth + 1));
    for (i64 at = 0; at < array.n_children; ++at) {
      const std::string child = name_of(*schema.children[at]);
      values.children.emplace_back(
          child, view_of(device, name.empty() ? child : name, *schema.children[at], *array.children[at], depth + 1));
    }
    return values;
  }

  ArrowArray array_{};
  std::vector<buffer> view_buffers_;
};

shared_column share(context& ctx, const ArrowSchema& schema, taken_array array) {
  const auto owner = std::make_shared<taken_array>(std::move(array));
  return {owner->view(ctx.backend(), schema), owner};
}

/// An array without rows for a schema, to read the schema by.
class empty_array {
 public:
  explicit empty_array(const ArrowSchema& schema, int depth = 0) {
    if (depth > deepest_nesting + 1) throw limit_error("an Arrow schema is nested more than 32 deep");
    const data_type type = arrow::parse_format(schema.format, schema.name != nullptr ? schema.name : "");
    const auto add = [&](const ArrowSchema& part) {
      return &parts_.emplace_back(std::make_unique<empty_array>(part, depth + 1))->array;
    };
    for (i64 at = 0; at < schema.n_children; ++at) children_.push_back(add(*schema.children[at]));
    array = {.n_buffers = buffer_count(type) + (info_of(type.id).form == layout::views ? 1 : 0),
             .n_children = schema.n_children,
             .buffers = buffers_,
             .children = children_.data(),
             .dictionary = schema.dictionary != nullptr ? add(*schema.dictionary) : nullptr,
             .release = [](ArrowArray* self) { self->release = nullptr; }};
  }

  ArrowArray array{};

 private:
  const void* buffers_[3] = {};
  std::vector<std::unique_ptr<empty_array>> parts_;
  std::vector<ArrowArray*> children_;
};

shared_table fields_of(context& ctx, const shared_column& rows) {
  const column_view& whole = rows.view;
  if (whole.type.id != type_id::structure)
    throw type_error("an Arrow table is a struct array, and this has type " + to_string(whole.type));
  if (count_nulls(ctx, whole) != 0) throw invalid_argument("an Arrow struct array with nulls is not a table");
  std::vector<named_view> columns;
  columns.reserve(whole.children.size());
  for (const child_view& field : whole.children) columns.push_back({field.name, field_of(whole, field)});
  return {table_view(std::move(columns)), rows.owner};
}

}  // namespace

shared_table detail::arrow::empty_table_of(const ArrowSchema& schema) {
  empty_array nothing(schema);
  return table_from_arrow(schema, &nothing.array);
}

device location_of(const ArrowDeviceArray& array) {
  switch (array.device_type) {
    case ARROW_DEVICE_CPU: return device::cpu();
    case ARROW_DEVICE_CUDA:
    case ARROW_DEVICE_CUDA_HOST:
    case ARROW_DEVICE_CUDA_MANAGED: return device::cuda(static_cast<int>(larger<i64>(array.device_id, 0)));
    default:
      throw device_error("the Arrow array has device type " + std::to_string(array.device_type) +
                         ", which is neither the host nor CUDA");
  }
}

shared_column column_from_arrow(const ArrowSchema& schema, ArrowArray* array) {
  taken_array taken(array);
  context host = context::cpu();
  return share(host, schema, std::move(taken));
}

shared_table table_from_arrow(const ArrowSchema& schema, ArrowArray* array) {
  const shared_column rows = column_from_arrow(schema, array);
  context host = context::cpu();
  return fields_of(host, rows);
}

shared_column column_from_arrow(context& ctx, const ArrowSchema& schema, ArrowDeviceArray* array) {
  taken_array taken(array != nullptr ? &array->array : nullptr);
  if (const device where = location_of(*array); where != ctx.location()) {
    throw invalid_argument("the Arrow array is on device " + to_string(where) + ", but the context is on " +
                           to_string(ctx.location()));
  }
  if (array->sync_event != nullptr) ctx.backend().follow_event(array->sync_event);
  return share(ctx, schema, std::move(taken));
}

shared_table table_from_arrow(context& ctx, const ArrowSchema& schema, ArrowDeviceArray* array) {
  return fields_of(ctx, column_from_arrow(ctx, schema, array));
}

}  // namespace warpkey
