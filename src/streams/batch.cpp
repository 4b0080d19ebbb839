#include "streams/batch.hpp"

#include <algorithm>

#include "core/type_info.hpp"
#include "ops/nested.hpp"

namespace warpkey::detail {
namespace {

/// Reads the host's memory without a back end.
template <class T>
T read(backend* gpu, const u8* address) {
  return gpu != nullptr ? gpu->read(reinterpret_cast<const T*>(address)) : load<T>(address);
}

/// The length of the strings that a few views, spread over the column, have on average.
i64 usual_view_bytes(backend* gpu, const column_view& values) {
  const i64 picks = std::min<i64>(values.size, 32);
  const column_ref views = ref_of(values);
  i64 total = 0;
  for (i64 pick = 0; pick < picks; ++pick) {
    // Under a null there may be anything.
    total += std::clamp(read<i32>(gpu, views.data + (pick * values.size / picks * views.stride)), 0, 1 << 20);
  }
  return total / picks;
}

i64 measure(backend* gpu, const column_view& values) {
  if (values.size == 0) return 0;
  if (const auto& entries = values.dictionary)
    return values.size * (1 + (measure(gpu, *entries) / std::max<i64>(entries->size, 1)));
  const i64 width = offset_width(values.type);
  i64 bytes = values.size * std::max<i64>({byte_width(values.type), width, 1});
  if (info_of(values.type.id).form == layout::views) return bytes + (values.size * usual_view_bytes(gpu, values));
  if (width == 0) {
    for (const child_view& field : values.children) bytes += measure(gpu, field_of(values, field));
    return bytes;
  }
  const auto offset_at = [&](i64 row) {
    const u8* const entry = ref_of(values).index + (row * width);
    return width == 4 ? read<i32>(gpu, entry) : read<i64>(gpu, entry);
  };
  const i64 first = offset_at(0);
  const i64 length = std::max<i64>(offset_at(values.size) - first, 0);
  return bytes +
         (values.children.empty() ? length : measure(gpu, values.children.front().values->slice(first, length)));
}

i64 measure(backend* gpu, const table_view& rows, i64 first, i64 count) {
  i64 bytes = 8 * count;
  for (const named_view& column : rows.columns()) bytes += measure(gpu, column.values.slice(first, count));
  return bytes;
}

}  // namespace

i64 measure(backend& device, const table_view& rows) {
  return measure(device.location == device::cpu() ? nullptr : &device, rows, 0, rows.rows());
}

extent batch::extent_of(i64 first, i64 count) const {
  // On a GPU, measuring would wait.
  if (location != device::cpu()) return {count, count == 0 ? 0 : static_cast<i64>(i128{bytes} * count / rows())};
  return {count, measure(nullptr, view, first, count)};
}

batch batch::slice(i64 first, i64 count) const {
  return {view.slice(first, count), owner, location, extent_of(first, count).bytes};
}

extent extent_of(const batches& parts) {
  extent total;
  for (const batch& part : parts) total += extent_of(part);
  return total;
}

i64 rows_within(extent whole, extent most) {
  const i128 fitting = whole.bytes <= most.bytes ? whole.rows : i128{whole.rows} * most.bytes / whole.bytes;
  return std::min(whole.rows, std::max<i64>(std::min(static_cast<i64>(fitting), most.rows), 1));
}

void append_slice(const batches& parts, i64 first, i64 count, batches& result) {
  for (const batch& part : parts) {
    const i64 own = std::min(count, part.rows() - first);
    if (own > 0) result.push_back(part.slice(first, own));
    count -= std::max<i64>(own, 0);
    first = std::max<i64>(first - part.rows(), 0);
  }
}

std::optional<batch> batch_cursor::next() {
  std::optional<batch_source> running = std::exchange(source_, std::nullopt);
  if (!running) return std::nullopt;
  std::ranges::iterator_t<batch_source>& place = place_ ? ++*place_ : place_.emplace(running->begin());
  if (place == running->end()) return std::nullopt;
  source_ = std::move(running);
  return *place;
}

batch_source source_of(batches parts) {
  for (batch& part : parts) co_yield std::move(part);
}

}  // namespace warpkey::detail
