#include "raw_array.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include "generate.hpp"
#include "warpkey/copy.hpp"

namespace warpkey::test {
namespace {

constexpr std::int64_t guard_bytes = 256;
constexpr char garbage = '\x5a';

}  // namespace

std::string to_string(raw_type type) {
  constexpr std::array names{"uint", "int", "float", "bits"};
  return names.at(static_cast<std::size_t>(type.kind)) + std::to_string(8 * type.width);
}

const std::vector<raw_type>& every_number_type() {
  static const std::vector<raw_type> types{
      raw_type_of<std::int8_t>(),   raw_type_of<std::uint8_t>(),  raw_type_of<std::int16_t>(),
      raw_type_of<std::uint16_t>(), raw_type_of<std::int32_t>(),  raw_type_of<std::uint32_t>(),
      raw_type_of<std::int64_t>(),  raw_type_of<std::uint64_t>(), raw_type_of<int128>(),
      raw_type_of<uint128>(),       raw_type_of<float>(),         raw_type_of<double>()};
  return types;
}

raw_array raw_array::rows(const numbers& which) const {
  raw_array result{type, std::string(which.size() * type.width, '\0')};
  for (std::size_t place = 0; place < which.size(); ++place) {
    std::memcpy(&result.bytes[place * type.width], at(which[place]), type.width);
  }
  return result;
}

raw_array raw_integers(raw_type type, const numbers& items) {
  raw_array result{type, std::string(items.size() * type.width, '\0')};
  for (std::size_t place = 0; place < items.size(); ++place) {
    const int128 extended = items[place];
    std::memcpy(&result.bytes[place * type.width], &extended, type.width);
  }
  return result;
}

raw_array raw_values(std::uint32_t width, std::int64_t size) {
  raw_array result{{width}, std::string(size * width, '\0')};
  random_source random(width);
  for (std::size_t done = 0; done < result.bytes.size(); done += sizeof(std::uint64_t)) {
    const std::uint64_t bits = random.next();
    std::memcpy(&result.bytes[done], &bits, std::min(sizeof(bits), result.bytes.size() - done));
  }
  return result;
}

void expect_same(const raw_array& actual, const raw_array& expected, const std::string& what) {
  ASSERT_EQ(actual.size(), expected.size()) << what;
  if (actual.bytes == expected.bytes) {
    return;
  }
  const std::uint32_t width = expected.type.width;
  const std::int64_t place = (std::ranges::mismatch(actual.bytes, expected.bytes).in1 - actual.bytes.begin()) / width;
  EXPECT_EQ(std::string(actual.at(place), width), std::string(expected.at(place), width))
      << what << " at " << place << " of " << expected.size();
}

guarded_array::guarded_array(context& ctx, const raw_array& contents, std::int64_t offset)
    : type_(contents.type), size_(contents.size()), start_(guard_bytes + (offset * type_.width)) {
  std::string padded(start_ + contents.bytes.size() + guard_bytes, garbage);
  padded.replace(start_, contents.bytes.size(), contents.bytes);
  memory_ = from_host(ctx, column_view(type_id::uint8, std::ssize(padded), padded.data())).release().data;
}

guarded_array::guarded_array(context& ctx, raw_type type, std::int64_t size, std::int64_t offset)
    : guarded_array(ctx, {type, std::string(size * type.width, garbage)}, offset) {}

output_array guarded_array::slice(std::int64_t first, std::int64_t size) const {
  return {memory_.data() + start_ + (first * type_.width), size, type_.width, type_.kind};
}

raw_array guarded_array::download(context& ctx) const {
  const std::int64_t end = start_ + (size_ * type_.width);
  const column copy = to_host(ctx, column_view(type_id::uint8, end + guard_bytes, memory_.data()));
  const char* bytes = copy.buffers().data.data<char>();
  EXPECT_EQ(std::count(bytes, bytes + start_, garbage), start_) << "a write before the array";
  EXPECT_EQ(std::count(bytes + end, bytes + end + guard_bytes, garbage), guard_bytes) << "a write past the array";
  return {type_, {bytes + start_, bytes + end}};
}

std::int64_t guarded_array::download_count(context& ctx) const {
  return static_cast<std::int64_t>(to_integer(type_id::int64, download(ctx).bytes));
}

void guarded_array::expect_start(context& ctx, const raw_array& expected, const std::string& what) const {
  raw_array actual = download(ctx);
  actual.bytes.resize(std::min(actual.bytes.size(), expected.bytes.size()));
  expect_same(actual, expected, what);
}

}  // namespace warpkey::test
