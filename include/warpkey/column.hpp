#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "warpkey/device.hpp"
#include "warpkey/memory.hpp"
#include "warpkey/type.hpp"

namespace warpkey {

struct column_view;

/// A struct's field, or a list's elements.
struct child_view {
  child_view(std::string name, column_view values);

  std::string name;
  std::shared_ptr<const column_view> values;
};

/// A borrowed column in Apache Arrow's layout. Its data is on the context's device, and its parts on the host.
struct column_view {
  data_type type;
  std::int64_t size = 0;
  /// Rows to skip in `data` (or `offsets`) and `validity`. It counts bits in bitmaps.
  std::int64_t offset = 0;
  /// The values; the bytes of strings; or the 16-byte views.
  const void* data = nullptr;
  /// One bit per row, least significant first, 0 for null. Null where no row is null.
  const std::uint8_t* validity = nullptr;
  /// `offset + size + 1` positions in `data`, for plain and large strings and binaries; for lists, in the child.
  const void* offsets = nullptr;
  /// For views: the addresses of the buffers that they point into.
  const void* const* view_buffers = nullptr;
  /// Where known, offsets and views are checked against these: the size of `data`, and the number and sizes of
  /// `view_buffers`. The sizes are on the device.
  std::optional<std::int64_t> data_bytes;
  std::optional<std::int64_t> view_buffer_count;
  const std::int64_t* view_buffer_sizes = nullptr;
  /// Spares each call a pass over the offsets, views or dictionary codes. A `column` that has any sets it.
  bool is_trusted = false;
  /// Makes this a dictionary column: `type` and `data` are then its integer codes.
  std::shared_ptr<const column_view> dictionary;
  /// Nested up to 32 deep. A struct's `offset` adds to those of its children.
  std::vector<child_view> children;
  /// Where the memory is, if known. Lets a context refuse data from another device.
  std::optional<device> location;

  column_view() = default;

  column_view(data_type type, std::int64_t size, const void* data, const std::uint8_t* validity = nullptr)
      : type(type), size(size), data(data), validity(validity) {}

  template <element T, std::size_t Extent>
  column_view(std::span<T, Extent> values, const std::uint8_t* validity = nullptr)
      : column_view(type_of<T>(), static_cast<std::int64_t>(values.size()), values.data(), validity) {}

  /// Strings, with one more offset than rows.
  static column_view strings(std::span<const std::int32_t> offsets, const char* bytes,
                             const std::uint8_t* validity = nullptr);

  static column_view strings(std::span<const std::int32_t> offsets, std::span<const char> bytes,
                             const std::uint8_t* validity = nullptr);

  /// Lists, with one more offset than rows.
  static column_view lists(std::span<const std::int32_t> offsets, column_view elements,
                           const std::uint8_t* validity = nullptr);

  /// Structs, as many as the first field has rows.
  static column_view structs(std::vector<child_view> fields, const std::uint8_t* validity = nullptr);

  /// `rows` rows from `first` on. Throws `invalid_argument` if they are not all there.
  [[nodiscard]] column_view slice(std::int64_t first, std::int64_t rows) const;

  /// The values, on the column's device. Throws `type_error` unless the column stores plain `T`s; dates, times and
  /// short decimals store signed integers.
  template <element T>
  [[nodiscard]] std::span<const T> values() const {
    require_storage(type_of<T>());
    return {static_cast<const T*>(data) + offset, static_cast<std::size_t>(size)};
  }

 private:
  void require_storage(type_id wanted) const;
};

class column;

struct child_column {
  child_column(std::string name, column values);

  std::string name;
  std::unique_ptr<column> values;
};

/// What a column owns. Buffers that its type lacks are empty, and so is `validity` where no row can be null.
struct column_buffers {
  buffer data;
  buffer validity;
  buffer offsets;
  std::unique_ptr<column> dictionary;
  std::vector<child_column> children;
};

/// A column that owns its memory. It may outlive the context that made it. Its contents must be well formed.
class column {
 public:
  column(data_type type, std::int64_t size, device location, column_buffers buffers);

  [[nodiscard]] const data_type& type() const { return type_; }

  [[nodiscard]] std::int64_t size() const { return size_; }

  [[nodiscard]] device location() const { return location_; }

  [[nodiscard]] const column_buffers& buffers() const { return buffers_; }

  [[nodiscard]] column_view view() const;

  operator column_view() const { return view(); }

  template <element T>
  [[nodiscard]] std::span<const T> values() const& {
    return view().values<T>();
  }

  /// A span into a temporary would dangle.
  template <element T>
  void values() const&& = delete;

  /// Hands the memory to the caller and leaves the column empty.
  column_buffers release() &&;

 private:
  data_type type_;
  std::int64_t size_;
  device location_;
  column_buffers buffers_;
};

}  // namespace warpkey
