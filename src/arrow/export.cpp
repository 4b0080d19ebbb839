#include <string>
#include <utility>
#include <vector>

#include "arrow/format.hpp"
#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "ops/validate.hpp"
#include "warpkey/arrow.hpp"
#include "warpkey/copy.hpp"

namespace warpkey {
namespace {

using namespace detail;

/// The private data of an exported schema or array. A consumer may move a child out, so each has its own.
template <class Struct>
struct node {
  /// The children, and then the dictionary if there is one.
  std::vector<Struct> parts;
  std::vector<Struct*> children;
  std::string format;
  std::string name;
  std::vector<const void*> buffers;
  std::shared_ptr<const void> owner;

  explicit node(const column_view& values) : parts(values.children.size() + (values.dictionary ? 1 : 0)) {
    for (std::size_t at = 0; at < values.children.size(); ++at) children.push_back(&parts[at]);
  }

  node(const node&) = delete;
  node& operator=(const node&) = delete;

  ~node() {
    for (Struct& part : parts) {
      if (part.release != nullptr) part.release(&part);
    }
  }

  static void hand_over(std::unique_ptr<node> own, Struct& target) noexcept {
    target.n_children = std::ssize(own->children);
    target.children = own->children.data();
    target.dictionary = own->parts.size() > own->children.size() ? &own->parts.back() : nullptr;
    target.private_data = own.release();
    target.release = [](Struct* self) {
      delete static_cast<node*>(self->private_data);
      self->release = nullptr;
    };
  }
};

/// Arrow has no byte booleans, and its views need the sizes of their buffers, which ours may lack.
shared_column in_arrow_layout(backend& device, const shared_column& given) {
  const column_view& values = given.view;
  const column_ref source = ref_of(values);
  if (values.type.id == type_id::boolean_byte) {
    const row_list rows = row_list::all(values.size);
    return make_column(device, type_id::boolean, values.size,
                       make_bitmap(device, gather_bits{source, {rows.indices}, true}, rows.count),
                       gather_validity(device, source, rows));
  }
  // A consumer may read the one offset of an empty column.
  const bool lacks_offsets = offset_width(values.type) != 0 && values.offsets == nullptr;
  return source.form == layout::views || lacks_offsets ? gather(device, values, row_list::all(values.size)) : given;
}

void fill_structs(backend& device, const std::string& name, const shared_column& given, ArrowSchema& schema,
                  ArrowArray& array) {
  const auto [values, owner] = in_arrow_layout(device, given);
  auto types = std::make_unique<node<ArrowSchema>>(values);
  auto memory = std::make_unique<node<ArrowArray>>(values);
  for (std::size_t at = 0; at < values.children.size(); ++at) {
    const child_view& child = values.children[at];
    fill_structs(device, child.name, {*child.values, owner}, types->parts[at], memory->parts[at]);
  }
  if (values.dictionary)
    fill_structs(device, "", {*values.dictionary, owner}, types->parts.back(), memory->parts.back());

  types->format = arrow::format_of(values.type);
  types->name = name;
  memory->owner = owner;
  memory->buffers.push_back(values.validity);
  if (offset_width(values.type) != 0) memory->buffers.push_back(values.offsets);
  if (!is_nested(values.type)) memory->buffers.push_back(values.data);
  schema = {.format = types->format.c_str(), .name = types->name.c_str(), .flags = ARROW_FLAG_NULLABLE};
  array = {.length = values.size,
           .null_count = values.validity != nullptr ? -1 : 0,
           .offset = values.offset,
           .n_buffers = std::ssize(memory->buffers),
           .buffers = memory->buffers.data()};
  node<ArrowSchema>::hand_over(std::move(types), schema);
  node<ArrowArray>::hand_over(std::move(memory), array);
}

void export_in_place(context& ctx, const shared_column& values, ArrowSchema& schema, ArrowArray& array) {
  fill_structs(ctx.backend(), "", values, schema, array);
  try {
    ctx.wait();
  } catch (...) {
    schema.release(&schema);
    array.release(&array);
    throw;
  }
}

shared_column as_struct(const shared_table& input) {
  column_view rows(type_id::structure, input.view.rows(), nullptr);
  for (const auto& [name, values] : input.view.columns()) rows.children.emplace_back(name, values);
  return {std::move(rows), input.owner};
}

}  // namespace

void to_arrow(context& ctx, const shared_column& values, ArrowSchema* schema, ArrowArray* array) {
  validate(ctx.backend(), "values", values.view);
  if (ctx.location() == device::cpu()) return export_in_place(ctx, values, *schema, *array);
  context host = context::cpu();
  export_in_place(host, to_host(ctx, values.view), *schema, *array);
}

void to_arrow(context& ctx, const shared_column& values, ArrowSchema* schema, ArrowDeviceArray* array) {
  validate(ctx.backend(), "values", values.view);
  const bool is_on_host = ctx.location() == device::cpu();
  *array = {.device_id = is_on_host ? -1 : ctx.location().index,
            .device_type = is_on_host ? ARROW_DEVICE_CPU : ARROW_DEVICE_CUDA};
  export_in_place(ctx, values, *schema, array->array);
}

void to_arrow(context& ctx, const shared_table& input, ArrowSchema* schema, ArrowArray* array) {
  to_arrow(ctx, as_struct(input), schema, array);
}

void to_arrow(context& ctx, const shared_table& input, ArrowSchema* schema, ArrowDeviceArray* array) {
  to_arrow(ctx, as_struct(input), schema, array);
}

}  // namespace warpkey
