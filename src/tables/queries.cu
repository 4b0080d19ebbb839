// The calls of sets and maps that add no keys.
#include "core/trace.hpp"
#include "ops/build.hpp"
#include "tables/checks.hpp"
#include "tables/offsets.hpp"

namespace warpkey::detail::tables {
namespace {

struct count_of_flag {
  const u8* found;

  WARPKEY_PORTABLE i64 operator()(i64 row) const { return found[row]; }
};

struct keep_matches {
  const i64* starts;
  elements values;
  i64* rows;
  elements kept;

  WARPKEY_PORTABLE void operator()(i64 row) const {
    if (starts[row] == starts[row + 1]) return;
    rows[starts[row]] = row;
    kept.copy(starts[row], values, row);
  }
};

struct place_by_number {
  elements keys;
  const i64* numbers;
  elements placed;

  WARPKEY_PORTABLE void operator()(i64 row) const { placed.copy(numbers[row], keys, row); }
};

}  // namespace

void unique_table::find(const find_call& call) const {
  const trace_range range("warpkey::find");
  call_checker arrays(ctx(), call.keys, key_type());
  const lookup job{arrays.batch(), arrays.output("values", call.values, value_type(), true), call.fallback,
                   arrays.flags("found", call.found)};
  if (job.batch.rows != 0) steps().look_up(ctx(), memory(), job);
}

void unique_table::erase(input_array keys) { erase_rows(call_checker(ctx(), keys, key_type()).batch(), {}); }

void unique_table::erase_rows(const key_batch& batch, elements erased_values) {
  refuse_capture();
  note_erasures(batch.rows);
  steps().erase(ctx(), memory(), batch, erased_values);
}

i64 unique_table::count(input_array keys) const {
  const key_batch batch = call_checker(ctx(), keys, key_type()).batch();
  const buffer found = ctx().allocate(batch.rows);
  steps().look_up(ctx(), memory(), {.batch = batch, .found = found.data<u8>()});
  return count_if(ctx(), std::span(found.data<u8>(), batch.rows), not_equal_to(0));
}

array_pair unique_table::retrieve(input_array keys) const {
  const key_batch batch = call_checker(ctx(), keys, key_type()).batch();
  if (batch.rows == 0) return {};
  const buffer found = ctx().allocate(batch.rows);
  const buffer all_values = ctx().allocate(batch.rows * value_type().width);
  const elements values = elements_in(all_values, value_type());
  steps().look_up(ctx(), memory(), {.batch = batch, .values = values, .found = found.data<u8>()});
  const match_offsets offsets(ctx(), batch.rows, count_of_flag{found.data<u8>()});
  array_pair result = offsets.allocate(ctx(), sizeof(i64), value_type().width);
  run_step(ctx(), batch.rows,
           keep_matches{offsets.starts(), values, result.first.data<i64>(), elements_in(result.second, value_type())});
  return result;
}

array_pair unique_table::retrieve_all() const {
  const i64 count = most_size();
  if (count == 0) return {};
  array_pair result{ctx().allocate(count * key_type().width), ctx().allocate(count * value_type().width), count};
  const buffer written = ctx().backend().allocate_zeroed<u64>(1);
  steps().extract(
      ctx(), memory(),
      {elements_in(result.first, key_type()), elements_in(result.second, value_type()), written.data<u64>()});
  if (is_size_known()) return result;
  backend& device = ctx().backend();
  const i64 exact = device.read(written.data<i64>());
  return {trimmed(device, std::move(result.first), exact * key_type().width),
          trimmed(device, std::move(result.second), exact * value_type().width), exact};
}

array_pair unique_table::keys_by_number() const {
  const array_pair all = retrieve_all();
  array_pair result{ctx().allocate(all.first.size()), {}, all.size};
  run_step(ctx(), all.size,
           place_by_number{elements_in(all.first, key_type()), all.second.data<i64>(),
                           elements_in(result.first, key_type())});
  return result;
}

}  // namespace warpkey::detail::tables
