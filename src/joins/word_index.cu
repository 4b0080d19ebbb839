#include "joins/word_index.hpp"

#include <algorithm>
#include <bit>

#include "warpkey/algorithms.hpp"
#include "warpkey/detail/table/steps.hpp"
#include "warpkey/detail/table/table.hpp"

namespace warpkey::detail::joins {
namespace {

using tables::key_batch;
using tables::run_step;

struct number_rows {
  static constexpr i64 rows_per_step = 4;

  index_output output;
  i64 rows;

  WK_PORTABLE void operator()(i64 step) const {
    const i64 first = step * rows_per_step;
    if (output.width == 4 && first + rows_per_step <= rows) {
      struct alignas(16) quad {
        u32 rows[rows_per_step];
      };

      const auto row = static_cast<u32>(first);
      static_cast<quad*>(output.data)[step] = {row, row + 1, row + 2, row + 3};
      return;
    }
    for (i64 row = first; row < smaller(first + rows_per_step, rows); ++row) output.set(row, row);
  }
};

struct array_finder {
  u32* rows;
  u64 lowest;
  u64 length;

  [[nodiscard]] WK_PORTABLE u64 place_of(const key_batch& words, i64 row) const {
    return (words.keys.width() == 4 ? words.keys.read<u32>(row) : words.keys.read<u64>(row)) - lowest;
  }

  WK_PORTABLE i64 operator()(const key_batch& words, i64 row, bool is_wanted) const {
    const u64 place = is_wanted ? place_of(words, row) : length;
    return place < length ? i64{rows[place]} - 1 : -1;
  }

  template <class Visit>
  void find_each(const key_batch& words, i64 begin, i64 end, Visit visit) const {
    for (i64 row = begin; row < end; ++row) {
      const u64 place = place_of(words, row);
      const u32 entry = rows[smaller(place, length - 1)];
      visit(row, (place < length) & (entry != 0), entry - 1);
    }
  }
};

struct fill_array {
  key_batch words;
  array_finder array;

  /// Any row of a word will do.
  WK_PORTABLE void operator()(i64 row) const {
    if (words.has(row)) atomic::write(array.rows + array.place_of(words, row), row + 1);
  }
};

template <class Word, class Value>
struct table_finder {
  tables::table<tables::plain_keys<Word>, Value> table;

  WK_PORTABLE i64 operator()(const key_batch& words, i64 row, bool is_wanted) const {
    const auto match = table.find_if_wanted(is_wanted ? words.keys.read<Word>(row) : 0, is_wanted);
    if constexpr (std::is_same_v<Value, u32>) {
      return match.is_there ? i64{match.value} : -1;
    } else {
      return match.is_there ? 0 : -1;
    }
  }

  template <class Visit>
  void find_each(const key_batch& words, i64 begin, i64 end, Visit visit) const {
    table.find_each(
        begin, end, [keys = words.keys.at(0)](i64 row) { return load<Word>(keys + (row * sizeof(Word))); },
        [&](i64 row, bool is_there, Value value) {
          if constexpr (std::is_same_v<Value, u32>) {
            visit(row, is_there, value);
          } else {
            visit(row, is_there, 0);
          }
        });
  }
};

template <class Finder>
struct find_rows {
  using takes_whole_warps = void;

  Finder finder;
  key_batch words;
  row_matches matches;

#ifdef __CUDACC__
  __device__ void operator()(i64 row) const {
    const i64 found = finder(words, row, row < words.rows && words.has(row));
    if (row < words.rows && matches.rows.data != nullptr) matches.rows.set(row, found);
    const u32 bits = __ballot_sync(~0U, found >= 0);
    if (row % 32 == 0 && row < round_up(words.rows, 64)) reinterpret_cast<u32*>(matches.bitmap)[row / 32] = bits;
  }
#endif

  void on_range(i64 begin, i64 end) const {
    u64 bits = 0;
    finder.find_each(words, begin, end, [&](i64 row, bool is_there, u32 match) {
      is_there &= words.has(row);
      if (matches.rows.data != nullptr) matches.rows.set(row, match | (u64{is_there} - 1));
      bits = (bits >> 1) | (u64{is_there} << 63);
      matches.bitmap[row >> 6] = bits;
    });
    matches.bitmap[(end - 1) / 64] = bits >> (-end & 63);
  }
};

input_array array_of(const key_batch& words, i64 rows) {
  return {words.keys.at(0), rows, words.keys.width(), number_kind::unsigned_integer};
}

/// A sparser table is quicker for as long as it stays in the cache.
double load_for(const backend& device, i64 rows, u32 slot_bytes) {
  return std::clamp(static_cast<double>(rows * slot_bytes) / static_cast<double>(device.cache_bytes()), 0.25, 0.5);
}

}  // namespace

void write_row_numbers(const context& ctx, index_output output, i64 rows) {
  run_step(ctx, divide_up(rows, number_rows::rows_per_step), number_rows{output, rows});
}

word_index::word_index(context& ctx, const key_batch& words, bool keeps_rows) : keeps_rows_(keeps_rows) {
  if (try_array(ctx, words)) return;
  const u32 width = words.keys.width();
  const tables::element_type row_type = keeps_rows ? tables::element_type::of<u32>() : tables::element_type{};
  table_.emplace(ctx, tables::element_type{width, number_kind::unsigned_integer}, row_type,
                 table_options{words.rows, true, load_for(ctx.backend(), words.rows, keeps_rows ? 2 * width : width)});
  const buffer rows = ctx.backend().allocate<u32>(keeps_rows ? words.rows : 0);
  if (keeps_rows) write_row_numbers(ctx, {rows.data(), 4}, words.rows);
  const auto insert = [&](const key_batch& batch) {
    table_->insert_unordered(batch, keeps_rows ? tables::elements(rows.data<u32>()) : tables::elements());
  };
  // A GPU fills a table by segments only from rows that all take part.
  if (words.mask != nullptr &&
      (words.rows > 1 << 20 || ctx.backend().overrides.first_strategy == strategy::partitioned)) {
    const std::span mask(words.mask, words.rows);
    const buffer kept = ctx.allocate(words.rows * width);
    const output_array kept_words(kept.data(), words.rows, width, number_kind::unsigned_integer);
    const i64 count = copy_if(ctx, array_of(words, words.rows), mask, kept_words);
    const std::span numbers(rows.data<u32>(), keeps_rows ? words.rows : 0);
    if (keeps_rows) copy_if(ctx, numbers, mask, numbers);
    insert({input_array(kept_words), count});
  } else {
    insert(words);
  }
  memory_ = table_->memory();
}

bool word_index::try_array(context& ctx, const key_batch& words) {
  // Finding the range takes two waits, which a short join would notice.
  constexpr i64 fewest_rows = 1 << 15;
  const strategy forced = ctx.backend().overrides.first_strategy;
  if (forced == strategy::automatic ? words.rows < fewest_rows : forced != strategy::direct || words.rows == 0)
    return false;
  const auto most_length = static_cast<u64>(larger<i64>(4 * words.rows, 1 << 20));
  const auto span_of = [&](i64 rows) {
    const input_array part = array_of(words, rows);
    lowest_ = min(ctx, part).as<u64>();
    return max(ctx, part).as<u64>() - lowest_;
  };
  // The first few rows rule out most keys without a pass over all.
  if (words.rows > 1 << 22 && span_of(1024) >= most_length) return false;
  const u64 span = span_of(words.rows);
  if (span >= most_length) return false;
  array_ = ctx.backend().allocate_zeroed<u32>(static_cast<i64>(span) + 1);
  run_step(ctx, words.rows, fill_array{words, {array_.data<u32>(), lowest_, span + 1}});
  return true;
}

void word_index::find(const context& ctx, const key_batch& words, const row_matches& matches) const {
  const auto with = [&]<class Finder>(const Finder& finder) {
    run_step(ctx, words.rows, find_rows<Finder>{finder, words, matches});
  };
  if (!table_) return with(array_finder{array_.data<u32>(), lowest_, array_.size() / sizeof(u32)});
  const auto with_words = [&]<class Word>(Word /*zero*/) {
    keeps_rows_ ? with(table_finder<Word, u32>{{memory_, {}}})
                : with(table_finder<Word, tables::nothing>{{memory_, {}}});
  };
  words.keys.width() == 4 ? with_words(u32{}) : with_words(u64{});
}

std::optional<split_words> word_index::split_for_cache(backend& device, const key_batch& words) const {
  if (!table_ || words.mask != nullptr || words.rows == 0 || words.rows > INT32_MAX) return {};
  const i64 bytes = memory_.slot_count() * table_->steps().slot_bytes;
  const bool pays = bytes > 2 * device.cache_bytes() && words.rows >= larger<i64>(1 << 22, memory_.slot_count() / 8);
  const strategy forced = device.overrides.first_strategy;
  if (forced == strategy::automatic ? !pays : forced != strategy::partitioned) return {};
  const auto bits = static_cast<u32>(std::bit_width(static_cast<u64>(4 * bytes / device.cache_bytes())));
  return device.try_split_words(
      {words.keys.at(0), words.keys.width(), words.rows, memory_.segment_hash, std::clamp(bits, 1U, 8U)});
}

i64 word_index::count(context& ctx) const {
  if (table_) return table_->size();
  return count_if(ctx, std::span(array_.data<u32>(), array_.size() / sizeof(u32)), not_equal_to(0));
}

}  // namespace warpkey::detail::joins
