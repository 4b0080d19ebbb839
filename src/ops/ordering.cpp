#include "ops/ordering.hpp"

#include "ops/build.hpp"

namespace warpkey::detail {
namespace {

buffer mark(backend& device, const u64* rows, const u64* group_sizes, i64 count, i64 population) {
  buffer bitmap = device.allocate_zeroed<u64>(divide_up(population, 64));
  device.run(mark_rows{rows, group_sizes, bitmap.data<u64>()}, count);
  return bitmap;
}

struct mark_counts {
  mark_counts(backend& device, const buffer& bitmap, i64 population)
      : words(divide_up(population, 64)), before(device.allocate<i64>(words + 1)) {
    device.run(count_marks{bitmap.data<u64>(), before.data<i64>()}, words);
    device.scan(before.data<i64>(), words);
    marks = {bitmap.data<u64>(), before.data<i64>()};
  }

  i64 words;
  buffer before;
  ranked_bitmap marks{};
};

}  // namespace

column order_by_row(backend& device, const u64* rows, i64 count, i64 population, listing wanted) {
  const data_type type = index_type(device, population);
  const auto width = static_cast<u32>(byte_width(type));
  buffer output = device.allocate(count * width);
  const ordering_job job{rows, count, population, output.data(), width, wanted == listing::groups};
  if (count > 0 && !device.try_order_small(job)) {
    const buffer bitmap = mark(device, rows, nullptr, count, population);
    const mark_counts counted(device, bitmap, population);
    constexpr i64 rows_per_scattered_write = 16;
    if (wanted == listing::rows && count * rows_per_scattered_write > population) {
      device.run(list_marked_rows{counted.marks, output.data(), width}, population);
    } else {
      device.run(place_groups{job, counted.marks}, count);
    }
  }
  return make_column(device, type, count, std::move(output));
}

column rows_of_singletons(backend& device, const u64* rows, const u64* group_sizes, i64 count, i64 population) {
  return marked_rows(device, mark(device, rows, group_sizes, count, population), population);
}

column marked_rows(backend& device, const buffer& bitmap, i64 population) {
  const mark_counts counted(device, bitmap, population);
  const i64 count = device.read(counted.marks.before + counted.words);
  const data_type type = index_type(device, population);
  const auto width = static_cast<u32>(byte_width(type));
  buffer output = device.allocate(count * width);
  device.run(list_marked_rows{counted.marks, output.data(), width}, population);
  return make_column(device, type, count, std::move(output));
}

}  // namespace warpkey::detail
