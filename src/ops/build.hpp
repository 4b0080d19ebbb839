// Small pieces from which operators build their result columns.
#pragma once

#include <utility>

#include "core/backend.hpp"
#include "tasks/task.hpp"
#include "warpkey/column.hpp"

namespace warpkey::detail {

template <bit_task Task>
buffer make_bitmap(backend& device, Task task, i64 count) {
  buffer bitmap = device.allocate<u64>(divide_up(count, 64));
  task.bitmap = bitmap.data<u8>();
  device.run(task, count);
  return bitmap;
}

/// Runs a task, waits for it, and tells whether any item raised its flag.
template <class Task>
bool raises_flag(backend& device, Task task, i64 count) {
  task.flag = device.flag();
  *task.flag = 0;
  device.run(task, count);
  device.wait();
  return *task.flag != 0;
}

inline column make_column(const backend& device, data_type type, i64 size, buffer data, buffer validity = {}) {
  return {type, size, device.location, {.data = std::move(data), .validity = std::move(validity)}};
}

/// Its values are yet to be written.
inline column blank_column(const backend& device, const data_type& type, i64 size) {
  return make_column(device, type, size, device.allocate(size * byte_width(type)));
}

inline index_output output_to(const std::optional<column>& target) {
  return target ? index_output{target->buffers().data.data(), static_cast<u32>(byte_width(target->type()))}
                : index_output{};
}

/// Set where the value is valid and not 0.
inline buffer bitmap_of(backend& device, const column_ref& flags, i64 count) {
  return make_bitmap(device, gather_bits{flags, {column_ref::row_numbers()}, true}, count);
}

/// The type of a column of row numbers below `rows`.
inline data_type index_type(const backend& device, i64 rows) {
  return device.wide_indices || rows > INT32_MAX ? type_id::int64 : type_id::int32;
}

/// The values of a type of up to 8 bytes whose ordered codes are `codes + bias`.
buffer decode(backend& device, field_array codes, i64 count, const data_type& type, u64 bias = 0);

/// The same unsigned numbers, `width` bytes each.
buffer resize_words(backend& device, field_array words, i64 count, u32 width);

/// The integers plus `shift`, as int64.
buffer shifted_integers(backend& device, const column_ref& source, i64 count, i64 shift);

/// Without a bitmap, they are ones.
struct bit_range {
  const u8* bitmap;
  i64 first;
  i64 count;
};

/// A bitmap of `total` bits, which are zeros but for those of `source` from bit `place` on.
buffer placed_bits(backend& device, bit_range source, i64 place, i64 total);

/// A byte for each bit of a bitmap of whole words.
buffer bits_to_bytes(backend& device, const u64* bitmap, i64 count, bool inverts = false);

/// A copy of the first `bytes` of `source`.
buffer copy_of(backend& device, const void* source, std::size_t bytes);

/// Whether a result that needs only `bytes` of a buffer should not hold on to it.
bool is_wasteful(const buffer& source, std::size_t bytes);

/// `source` itself, or a copy if that is wasteful.
buffer trimmed(backend& device, buffer source, std::size_t bytes);

}  // namespace warpkey::detail
