#include "ops/row_order.hpp"

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "keys/key_plan.hpp"
#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "ops/ordering.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail {
namespace {

/// Numbers of more than 8 bytes become limbs, the most significant first.
std::vector<column_ref> ordered_parts(std::span<const column_ref> columns) {
  std::vector<column_ref> parts;
  for (const column_ref& column : columns) {
    if (column.kind == value_kind::bytes || column.width <= 8) {
      parts.push_back(column);
      continue;
    }
    const u32 limbs = column.width / 8;
    for (u32 limb = limbs; limb-- > 0;) {
      parts.push_back(column.limb(limb, limb + 1 == limbs ? column.kind : value_kind::unsigned_integer));
    }
  }
  return parts;
}

/// More than 128 where there is text.
i64 key_bits(std::span<const column_ref> parts) {
  i64 bits = 0;
  for (const column_ref& part : parts) {
    bits += (part.kind == value_kind::bytes ? 129 : sort_bits(part)) + (part.validity != nullptr ? 1 : 0);
  }
  return bits;
}

/// Rows that are being sorted, with their words.
struct word_list {
  i64 count;
  u32 word_bytes;
  buffer words;
  /// Empty before a sort for all the rows in their own order.
  buffer rows;

  [[nodiscard]] sort_job job() const {
    return {.rows = count,
            .words = words.data(),
            .word_bytes = word_bytes,
            .ties = rows.size() != 0 ? column_ref::array(rows.data(), 4) : column_ref::row_numbers()};
  }

  [[nodiscard]] word_array array() const { return {words.data(), word_bytes}; }

  void sort(backend& device) {
    sort_job sorting = job();
    if (rows.size() == 0) rows = device.allocate<u32>(count);
    sorting.sorted_words = words.data();
    sorting.sorted_ties = {rows.data(), 4};
    device.sort(sorting);
  }
};

/// Drops the rows whose first word is above one that, by a sample, at least `limit` rows reach.
void keep_candidates(backend& device, word_list& list, i64 limit) {
  constexpr i64 samples = 3072;
  if (list.count < 16 * samples || list.count < 8 * limit) return;
  const buffer sample = device.allocate(samples * list.word_bytes);
  device.run(draw_sample{list.job(), samples, 0, sample.data(), nullptr}, samples);
  device.sort({.rows = samples, .words = sample.data(), .word_bytes = list.word_bytes, .sorted_words = sample.data()});
  const double expected = static_cast<double>(limit) * samples / static_cast<double>(list.count);
  const auto bound_at = static_cast<i64>(expected + (5 * std::sqrt(expected)) + 8);

  const words_up_to is_candidate{list.array(), {sample.data(), list.word_bytes}, bound_at};
  const counted_bitmap kept(device, make_bitmap(device, is_candidate, list.count), list.count);
  const i64 count = kept.total();
  if (count < limit || 2 * count > list.count) return;
  word_list fewer{count, list.word_bytes, device.allocate(count * list.word_bytes), device.allocate<u32>(count)};
  device.run(list_marked_rows{kept.marks(), {column_ref::row_numbers(), fewer.rows.data(), 4}}, list.count);
  gather_into(device, column_ref::array(list.words.data(), list.word_bytes), row_list::of_words(fewer.rows, count, 4),
              fewer.words.data());
  list = std::move(fewer);
}

/// Finishes the order of rows that are sorted by their first words. Each round sorts the runs of equal words by what
/// follows the place where their keys first differ, so equal keys and common prefixes take no extra rounds.
/// That may peel off just a few rows at a time, so later on every other round sorts by pivots, which bounds their
/// number.
buffer settle_ties(backend& device, const wide_key& key, word_list list) {
  buffer order;
  buffer places;
  buffer earlier;
  const auto is_by_pivots = [](int round) { return round >= 3 && round % 2 == 1; };
  for (int round = 0;; ++round) {
    const u32* rows = list.rows.data<u32>();
    const counted_bitmap starts(device, make_bitmap(device, starts_run{list.array()}, list.count), list.count);
    const bool is_first = round == 0;
    if (is_first) order = std::move(list.rows);
    if (starts.total() == list.count) return order;

    buffer differences = device.allocate_zeroed<u64>(starts.total() * (is_by_pivots(round) ? 2 : 1));
    const tied_runs runs{starts.marks(), differences.data<u64>(),
                         is_by_pivots(round) ? differences.data<u64>() + starts.total() : nullptr};
    device.run(find_differences{key, rows, runs, list.words.data<u128>(), earlier.data<u64>(), is_by_pivots(round - 1)},
               list.count);
    const counted_bitmap unsettled(device, make_bitmap(device, is_unsettled{runs}, list.count), list.count);
    const i64 count = unsettled.total();
    if (count == 0) return order;

    list.words = {};
    word_list next{count, 16, device.allocate<u128>(count), device.allocate<u32>(count)};
    buffer next_places = device.allocate<u32>(count);
    const column_ref old_places = is_first ? column_ref::row_numbers() : column_ref::array(places.data(), 4);
    device.run(encode_later_words{key, rows, old_places, runs, unsettled.marks(), next.words.data<u128>(),
                                  next.rows.data<u32>(), next_places.data<u32>()},
               list.count);
    list = std::move(next);
    places = std::move(next_places);
    earlier = std::move(differences);
    list.sort(device);
    device.run(put_rows{list.rows.data<u32>(), places.data<u32>(), order.data<u32>()}, count);
  }
}

}  // namespace

void require_sortable(i64 rows) {
  if (rows > INT32_MAX) throw limit_error("cannot sort " + std::to_string(rows) + " rows: the limit is 2^31 - 1");
}

bool sorts_as_words(backend& device, const column_ref& keys, i64 rows) {
  const bool is_array = keys.form == layout::fixed && keys.kind != value_kind::bytes;
  if (!is_array || keys.width < 4 || keys.width > (keys.validity == nullptr ? 16 : 8) ||
      bits_as<u64>(keys.data) % keys.width != 0)
    return false;
  return keys.kind != value_kind::floating ||
         !raises_flag(device, find_aliased_floats{keys, rows}, divide_up(rows, find_aliased_floats::rows_per_item));
}

sorted_span sort_as_words(backend& device, const column_ref& keys, i64 rows, sort_job job) {
  job.rows = rows;
  job.words = keys.data;
  job.word_bytes = keys.width;
  job.order = key_order::of(keys.kind, keys.width, keys.is_descending);
  if (keys.validity == nullptr) {
    device.sort(job);
    return {0, rows};
  }
  // Nulls go straight to their places. A code for them would widen the words, and be a very common one.
  const counted_bitmap valid(device, gather_validity(device, keys, row_list::all(rows)), rows);
  job.rows = valid.total();
  const i64 first = keys.has_nulls_first ? rows - job.rows : 0;
  const auto part_from_nulls = [&](const column_ref& source, void* output, u32 width) {
    device.run(list_marked_rows{valid.marks(), {source, output, width}, first, keys.has_nulls_first ? 0 : job.rows},
               rows);
    return static_cast<u8*>(output) + (first * width);
  };
  const buffer own_words = device.allocate(job.sorted_words == nullptr ? rows * keys.width : 0);
  if (job.sorted_words == nullptr) {
    job.words = part_from_nulls(keys, own_words.data(), keys.width);
  } else {
    job.words = job.sorted_words = part_from_nulls(keys, job.sorted_words, keys.width);
  }
  if (job.sorted_values != nullptr) {
    job.sorted_values = part_from_nulls(job.values, job.sorted_values, job.values.width);
    job.values = column_ref::array(job.sorted_values, job.values.width);
  }
  buffer narrow_ties;
  if (auto& [ties, width] = job.sorted_ties; ties != nullptr) {
    ties = part_from_nulls(column_ref::row_numbers(), ties, width);
    if (width != 4) narrow_ties = resize_words(device, {ties}, job.rows, 4);
    job.ties = column_ref::array(width == 4 ? ties : narrow_ties.data(), 4);
  }
  device.report.used = strategy::local;
  if (job.rows != 0) device.sort(job);
  return {first, job.rows};
}

void write_row_order(backend& device, std::span<const column_ref> columns, i64 rows, i64 limit, index_output output) {
  if (limit == 0) return;
  if (columns.size() == 1 && limit == rows && sorts_as_words(device, columns.front(), rows)) {
    sort_as_words(device, columns.front(), rows, {.sorted_ties = output});
    return;
  }
  const std::vector<column_ref> parts = ordered_parts(columns);
  const stored_wide_key stored(device, parts);
  const i64 bits = key_bits(parts);
  const u32 word_bytes = bits <= 32 ? 4 : bits <= 64 ? 8 : 16;
  word_list list{rows, word_bytes, device.allocate(rows * word_bytes)};
  const bool has_room_for_rows = limit == rows && bits + 32 <= i64{8} * word_bytes;
  device.run(encode_first_words{stored.key, list.array(), has_room_for_rows}, rows);
  keep_candidates(device, list, limit);
  if (bits <= 128 && limit == list.count) {
    sort_job job = list.job();
    job.sorted_ties = output;
    job.has_ties_in_words = has_room_for_rows;
    return device.sort(job);
  }
  list.sort(device);
  const buffer order = bits <= 128 ? std::move(list.rows) : settle_ties(device, stored.key, std::move(list));
  device.run(convert_integers{column_ref::array(order.data(), 4), output.data, output.width}, limit);
}

}  // namespace warpkey::detail
