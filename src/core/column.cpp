#include "warpkey/column.hpp"

#include <string>
#include <utility>

#include "core/type_info.hpp"
#include "warpkey/error.hpp"

namespace warpkey {

column_view column_view::strings(std::span<const std::int32_t> offsets, const char* bytes,
                                 const std::uint8_t* validity) {
  const auto rows = static_cast<std::int64_t>(offsets.empty() ? 0 : offsets.size() - 1);
  column_view view(type_id::string, rows, bytes, validity);
  view.offsets = offsets.data();
  return view;
}

column_view column_view::strings(std::span<const std::int32_t> offsets, std::span<const char> bytes,
                                 const std::uint8_t* validity) {
  column_view view = strings(offsets, bytes.data(), validity);
  view.data_bytes = std::ssize(bytes);
  return view;
}

column_view column_view::lists(std::span<const std::int32_t> offsets, column_view elements,
                               const std::uint8_t* validity) {
  column_view view = strings(offsets, nullptr, validity);
  view.type = type_id::list;
  view.children.emplace_back("item", std::move(elements));
  return view;
}

column_view column_view::structs(std::vector<child_view> fields, const std::uint8_t* validity) {
  column_view view(type_id::structure, fields.empty() ? 0 : fields.front().values->size, nullptr, validity);
  view.children = std::move(fields);
  return view;
}

child_view::child_view(std::string name, column_view values)
    : name(std::move(name)), values(std::make_shared<column_view>(std::move(values))) {}

child_column::child_column(std::string name, column values)
    : name(std::move(name)), values(std::make_unique<column>(std::move(values))) {}

column_view column_view::slice(std::int64_t first, std::int64_t rows) const {
  if (first < 0 || rows < 0 || first > size || rows > size - first) {
    throw invalid_argument("a slice of " + std::to_string(rows) + " rows from row " + std::to_string(first) +
                           " is out of range for " + std::to_string(size) + " rows");
  }
  column_view part = *this;
  part.offset += first;
  part.size = rows;
  return part;
}

void column_view::require_storage(type_id wanted) const {
  const detail::type_info& have = detail::info_of(type.id);
  const detail::type_info& want = detail::info_of(wanted);
  if (dictionary || have.kind != want.kind || have.width != want.width) {
    throw type_error("cannot read a column of " + (dictionary ? "dictionary codes" : to_string(type)) + " as " +
                     to_string(wanted));
  }
}

column::column(data_type type, std::int64_t size, device location, column_buffers buffers)
    : type_(type), size_(size), location_(location), buffers_(std::move(buffers)) {}

column_view column::view() const {
  column_view result(type_, size_, buffers_.data.data(), buffers_.validity.data<std::uint8_t>());
  result.offsets = buffers_.offsets.data();
  result.location = location_;
  result.is_trusted = result.offsets != nullptr || buffers_.dictionary;
  if (buffers_.dictionary) result.dictionary = std::make_shared<column_view>(buffers_.dictionary->view());
  for (const child_column& child : buffers_.children) result.children.emplace_back(child.name, child.values->view());
  return result;
}

column_buffers column::release() && {
  size_ = 0;
  return std::move(buffers_);
}

}  // namespace warpkey
