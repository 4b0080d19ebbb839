// A stable radix sort from the top: each pass splits by the highest bits that still vary.
#include "cpu/sort.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "cpu/cursors.hpp"
#include "cpu/threads.hpp"

namespace warpkey::detail::cpu {
namespace {

constexpr int most_digit_bits = 11;
constexpr u32 most_rows_by_insertion = 24;
constexpr u32 fewest_rows_per_thread = 32768;

template <class Word>
struct bare_record {
  Word code;
};

template <class Word>
struct __attribute__((packed, aligned(4))) numbered_record {
  Word code;
  u32 row;
};

template <class Record>
class radix_sorter {
 public:
  /// Sorts `data`, and leaves the result there or, with `ends_in_spare`, in `spare`.
  static void sort(Record* data, Record* spare, u32 count, bool ends_in_spare, int threads) {
    if (count <= most_rows_by_insertion) return insert_into(data, count, ends_in_spare ? spare : data);
    const i64 shares = std::clamp<i64>(count / fewest_rows_per_thread, 1, threads);
    shares == 1 ? sort_alone(data, spare, count, ends_in_spare)
                : sort_shared(data, spare, count, ends_in_spare, shares);
  }

 private:
  using word = decltype(Record::code);
  using counters = std::array<u32, (1 << most_digit_bits) + 1>;

  struct bounds {
    word low = ~word{0};
    word high = 0;

    void include(word code) {
      low = std::min(low, code);
      high = std::max(high, code);
    }
  };

  struct digits {
    digits(bounds range, u32 rows)
        : low(range.low),
          shift(std::max(bits_in<word>(range.high - low) - std::min(most_digit_bits, bits_in(rows) - 1), 0)),
          count(static_cast<u32>((range.high - low) >> shift) + 1) {}

    u32 operator()(const Record& record) const { return static_cast<u32>((record.code - low) >> shift); }

    word low;
    int shift;
    u32 count;
  };

  static void insert_into(const Record* data, u32 count, Record* target) {
    for (u32 next = 0; next < count; ++next) {
      const Record record = data[next];
      u32 at = next;
      for (; at > 0 && record.code < target[at - 1].code; --at) target[at] = target[at - 1];
      target[at] = record;
    }
  }

  static void sort_alone(Record* data, Record* spare, u32 count, bool ends_in_spare) {
    bounds range;
    for (u32 at = 0; at < count; ++at) range.include(data[at].code);
    if (range.low == range.high) {
      if (ends_in_spare) std::copy_n(data, count, spare);
      return;
    }
    const digits digit(range, count);
    counters ends;
    std::fill_n(ends.begin(), digit.count + 1, 0);
    for (u32 at = 0; at < count; ++at) ++ends[digit(data[at]) + 1];
    u32 longest = 0;
    for (u32 number = 1; number <= digit.count; ++number) {
      longest = std::max(longest, ends[number]);
      ends[number] += ends[number - 1];
    }
    for (u32 at = 0; at < count; ++at) spare[ends[digit(data[at])]++] = data[at];
    // One sweep finishes all the pieces if they are short.
    if (longest <= most_rows_by_insertion) return insert_into(spare, count, ends_in_spare ? spare : data);
    for (u32 number = 0, begin = 0; number < digit.count; begin = ends[number++]) {
      sort(spare + begin, data + begin, ends[number] - begin, !ends_in_spare, 1);
    }
  }

  static void sort_shared(Record* data, Record* spare, u32 count, bool ends_in_spare, i64 shares) {
    const auto threads = static_cast<int>(shares);
    const auto each_record = [&](auto visit) {
      run_jobs(threads, shares, [&](i64 share, int /*thread*/) {
        const row_range range(count, shares, share);
        visit(share, std::span(data + range.begin, data + range.end));
      });
    };
    std::vector<bounds> ranges(shares);
    each_record([&](i64 share, std::span<const Record> records) {
      bounds own;
      for (const Record& record : records) own.include(record.code);
      ranges[share] = own;
    });
    bounds range;
    for (const bounds& own : ranges) range = {std::min(range.low, own.low), std::max(range.high, own.high)};
    if (range.low == range.high) return sort_alone(data, spare, count, ends_in_spare);

    const digits digit(range, count);
    std::vector<u32> cursors(shares * most_digits);
    each_record([&](i64 share, std::span<const Record> records) {
      for (const Record& record : records) ++cursors[(share * most_digits) + digit(record)];
    });
    const std::vector<u32> starts = counts_to_cursors(cursors, most_digits);
    each_record([&](i64 share, std::span<const Record> records) {
      for (const Record& record : records) spare[cursors[(share * most_digits) + digit(record)]++] = record;
    });

    // A piece that would keep one thread busy after the others gets all of them.
    const auto sort_piece = [&](i64 number, bool is_long) {
      const u32 size = starts[number + 1] - starts[number];
      if ((size > count / (2 * shares)) != is_long) return;
      sort(spare + starts[number], data + starts[number], size, !ends_in_spare, is_long ? threads : 1);
    };
    run_jobs(threads, digit.count, [&](i64 number, int /*thread*/) { sort_piece(number, false); });
    for (u32 number = 0; number < digit.count; ++number) sort_piece(number, true);
  }

  static constexpr u32 most_digits = 1 << most_digit_bits;
};

template <class Word, bool IsNumbered>
void sort_as(const backend& device, int threads, const sort_job& job) {
  using record = std::conditional_t<IsNumbered, numbered_record<Word>, bare_record<Word>>;
  // The second half is later reused for values, since the output may be their input.
  const buffer memory = device.allocate<record>(2 * job.rows);
  auto* records = memory.data<record>();
  // It allocates nothing, so that a sort in place cannot fail half way through writing.
  const auto each_row = [&](auto visit) {
    const auto visit_range = [&](row_range range) {
      for (i64 row = range.begin; row < range.end; ++row) visit(row);
    };
    run_ranges(threads, job.rows, std::cref(visit_range));
  };
  each_row([&](i64 row) {
    records[row].code = job.order.encode(load<Word>(static_cast<const u8*>(job.words) + (row * sizeof(Word))));
    if constexpr (IsNumbered) records[row].row = static_cast<u32>(row);
  });
  radix_sorter<record>::sort(records, records + job.rows, static_cast<u32>(job.rows), false, threads);

  if (job.sorted_words != nullptr) {
    each_row([&](i64 row) { static_cast<Word*>(job.sorted_words)[row] = job.order.decode<Word>(records[row].code); });
  }
  if (job.has_ties_in_words) each_row([&](i64 row) { job.sorted_ties.set(row, static_cast<u32>(records[row].code)); });
  if constexpr (IsNumbered) {
    const auto reorder = [&](const column_ref& source, auto write) {
      u8* copy = reinterpret_cast<u8*>(records + job.rows);
      each_row([&](i64 row) {
        const u64 value = source.raw(records[row].row);
        memcpy(copy + (8 * row), &value, 8);
      });
      each_row([&](i64 row) { write(row, load<u64>(copy + (8 * row))); });
    };
    if (job.sorted_ties.data != nullptr) reorder(job.ties, [&](i64 row, u64 tie) { job.sorted_ties.set(row, tie); });
    if (job.sorted_values != nullptr) {
      reorder(job.values, [&](i64 row, u64 value) { store_word(job.sorted_values, row, job.values.width, value); });
    }
  }
}

template <class Word>
void sort_words(const backend& device, int threads, const sort_job& job) {
  (job.needs_ties() ? sort_as<Word, true> : sort_as<Word, false>)(device, threads, job);
}

}  // namespace

void sort(const backend& device, int threads, const sort_job& job) {
  (job.word_bytes == 4   ? sort_words<u32>
   : job.word_bytes == 8 ? sort_words<u64>
                         : sort_words<u128>)(device, threads, job);
}

}  // namespace warpkey::detail::cpu
