#include "ops/build.hpp"

namespace warpkey::detail {

buffer decode(backend& device, field_array codes, i64 count, const data_type& type, u64 bias) {
  if (type.id == type_id::boolean) return make_bitmap(device, test_codes::equal_to(codes, 1 - bias), count);
  const auto width = static_cast<u32>(byte_width(type));
  buffer values = device.allocate(count * width);
  device.run(decode_values{codes, values.data(), width, kind_of(type), bias}, count);
  return values;
}

buffer resize_words(backend& device, field_array words, i64 count, u32 width) {
  return decode(device, words, count, width == 8 ? type_id::uint64 : type_id::uint32);
}

buffer shifted_integers(backend& device, const column_ref& source, i64 count, i64 shift) {
  buffer result = device.allocate<i64>(count);
  device.run(convert_integers{source, result.data(), sizeof(i64), shift}, count);
  return result;
}

buffer placed_bits(backend& device, bit_range source, i64 place, i64 total) {
  buffer bitmap = device.allocate_zeroed<u64>(divide_up(total, 64));
  const append_bits task{source.bitmap, source.first, source.count, bitmap.data<u64>(), place};
  device.run(task, task.items());
  return bitmap;
}

buffer bits_to_bytes(backend& device, const u64* bitmap, i64 count, bool inverts) {
  buffer bytes = device.allocate<u64>(divide_up(count, 8));
  device.run(spread_bits{bitmap, inverts, bytes.data<u64>()}, divide_up(count, 8));
  return bytes;
}

buffer copy_of(backend& device, const void* source, std::size_t bytes) {
  buffer result = device.allocate(bytes);
  device.copy(result.data(), source, bytes);
  return result;
}

bool is_wasteful(const buffer& source, std::size_t bytes) {
  constexpr std::size_t negligible = 128 << 10;
  return source.size() > (2 * bytes) + negligible;
}

buffer trimmed(backend& device, buffer source, std::size_t bytes) {
  if (!is_wasteful(source, bytes)) return source;
  return copy_of(device, source.data(), bytes);
}

}  // namespace warpkey::detail
