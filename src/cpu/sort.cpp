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
constexpr int most_cached_digit_bits = 13;
constexpr u32 most_cached_rows = 1 << 15;
constexpr u32 most_rows_by_insertion = 24;
constexpr u32 fewest_rows_per_share = 32768;

template <class Word>
struct bare_record {
  Word code;
};

/// The cargo is a tie or a value. The sort is stable, so it never looks at it.
template <class Word, class Cargo>
struct __attribute__((packed, aligned(4))) laden_record {
  Word code;
  Cargo cargo;
};

template <class Record>
class radix_sorter {
 public:
  /// Reads each `read(row)`, and then calls `write(place, record)` in any order. `memory` holds twice the rows. Nothing
  /// can fail once the writing has begun, so that a sort in place loses nothing.
  template <class Read, class Write>
  static void sort_rows(Read read, Write write, u32 count, Record* memory, int threads) {
    Record* const spare = memory + count;
    const i64 shares = shares_for(count, threads);
    std::vector<u32> starts = count > fewest_rows_per_share ? scatter(read, count, memory, shares) : std::vector<u32>();
    if (starts.empty()) {
      for (u32 row = 0; row < count; ++row) memory[row] = read(row);
      starts = {0, count};
    }
    u32 longest_short = 0;
    for (std::size_t piece = 0; piece + 1 < starts.size(); ++piece) {
      const u32 size = starts[piece + 1] - starts[piece];
      if (is_long(size, count, shares)) {
        sort(memory + starts[piece], spare, size, false, threads);
      } else {
        longest_short = std::max(longest_short, size);
      }
    }
    // Each thread reuses one stretch of the spare memory, and writes a piece while that is in its cache.
    const auto finish = [&](i64 piece, int thread) {
      const u32 size = starts[piece + 1] - starts[piece];
      Record* const own = memory + starts[piece];
      if (!is_long(size, count, shares)) sort(own, spare + (thread * longest_short), size, false, 1);
      for (u32 at = 0; at < size; ++at) write(starts[piece] + at, own[at]);
    };
    run_jobs(static_cast<int>(shares), std::ssize(starts) - 1, std::cref(finish));
  }

 private:
  static i64 shares_for(u32 count, int threads) { return std::clamp<i64>(count / fewest_rows_per_share, 1, threads); }

  /// A piece that would keep one thread busy after the others gets all of them.
  static bool is_long(u32 size, u32 count, i64 shares) { return size > count / (2 * shares); }

  /// Sorts `data`, and leaves the result there or, with `ends_in_spare`, in `spare`.
  static void sort(Record* data, Record* spare, u32 count, bool ends_in_spare, int threads) {
    if (count <= most_rows_by_insertion) return insert_into(data, count, ends_in_spare ? spare : data);
    const i64 shares = shares_for(count, threads);
    shares == 1 ? sort_alone(data, spare, count, ends_in_spare)
                : sort_shared(data, spare, count, ends_in_spare, shares);
  }

  using word = decltype(Record::code);
  using counters = std::array<u32, (1 << most_cached_digit_bits) + 1>;

  struct bounds {
    word low = ~word{0};
    word high = 0;

    void include(word code) {
      low = std::min(low, code);
      high = std::max(high, code);
    }
  };

  struct digits {
    digits(bounds range, int most_bits)
        : low(range.low),
          shift(std::max(bits_in<word>(range.high - low) - most_bits, 0)),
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
    const digits digit(range,
                       count < most_cached_rows ? std::min(most_cached_digit_bits, bits_in(count)) : most_digit_bits);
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

  /// Splits the records by their top digits, and returns where the pieces start and end: nothing if all are equal.
  template <class Read>
  static std::vector<u32> scatter(Read read, u32 count, Record* target, i64 shares) {
    const auto each_share = [&](auto visit) {
      run_jobs(static_cast<int>(shares), shares,
               [&](i64 share, int /*thread*/) { visit(share, row_range(count, shares, share), Read(read)); });
    };
    std::vector<bounds> ranges(shares);
    each_share([&](i64 share, row_range rows, Read record) {
      bounds own;
      for (i64 row = rows.begin; row < rows.end; ++row) own.include(record(row).code);
      ranges[share] = own;
    });
    bounds range;
    for (const bounds& own : ranges) range = {std::min(range.low, own.low), std::max(range.high, own.high)};
    if (range.low == range.high) return {};

    const digits shared_digit(range, std::min(most_digit_bits, bits_in(count) - 11));
    std::vector<u32> cursors(shares * most_digits);
    each_share([&](i64 share, row_range rows, Read record) {
      const digits digit = shared_digit;
      u32* const counts = &cursors[share * most_digits];
      for (i64 row = rows.begin; row < rows.end; ++row) ++counts[digit(record(row))];
    });
    std::vector<u32> starts = counts_to_cursors(cursors, most_digits);
    each_share([&](i64 share, row_range rows, Read record) {
      const digits digit = shared_digit;
      u32* const next = &cursors[share * most_digits];
      for (i64 row = rows.begin; row < rows.end; ++row) {
        const Record own = record(row);
        Record* const place = target + next[digit(own)]++;
        *place = own;
        prefetch_next_line(place);
      }
    });
    starts.resize(shared_digit.count + 1);
    return starts;
  }

  static void sort_shared(Record* data, Record* spare, u32 count, bool ends_in_spare, i64 shares) {
    const auto threads = static_cast<int>(shares);
    const std::vector<u32> starts = scatter([data](i64 row) { return data[row]; }, count, spare, shares);
    if (starts.empty()) {
      if (ends_in_spare) std::copy_n(data, count, spare);
      return;
    }
    const auto sort_piece = [&](i64 number, bool if_long) {
      const u32 size = starts[number + 1] - starts[number];
      if (is_long(size, count, shares) != if_long) return;
      sort(spare + starts[number], data + starts[number], size, !ends_in_spare, if_long ? threads : 1);
    };
    const i64 pieces = std::ssize(starts) - 1;
    run_jobs(threads, pieces, [&](i64 number, int /*thread*/) { sort_piece(number, false); });
    for (i64 number = 0; number < pieces; ++number) sort_piece(number, true);
  }

  static constexpr u32 most_digits = 1 << most_digit_bits;
};

template <class Word, class Cargo>
void sort_as(const backend& device, int threads, const sort_job& job) {
  constexpr bool is_bare = std::is_void_v<Cargo>;
  using record = std::conditional_t<is_bare, bare_record<Word>, laden_record<Word, Cargo>>;
  const bool carries_values = job.sorted_values != nullptr;
  const column_ref cargo = carries_values ? job.values : job.ties;
  const auto read = [=, words = static_cast<const u8*>(job.words), order = job.order](i64 row) {
    record own{order.encode(load<Word>(words + (row * sizeof(Word))))};
    if constexpr (!is_bare) own.cargo = static_cast<Cargo>(cargo.raw(row));
    return own;
  };
  const auto write = [=, &job](i64 place, const record& own) {
    if (job.sorted_words != nullptr) static_cast<Word*>(job.sorted_words)[place] = job.order.decode<Word>(own.code);
    if constexpr (is_bare) {
      if (job.has_ties_in_words) job.sorted_ties.set(place, static_cast<u32>(own.code));
    } else {
      carries_values ? store_word(job.sorted_values, place, job.values.width, own.cargo)
                     : job.sorted_ties.set(place, own.cargo);
    }
  };
  const buffer memory = device.allocate<record>(2 * job.rows);
  radix_sorter<record>::sort_rows(read, write, static_cast<u32>(job.rows), memory.data<record>(), threads);
}

template <class Word>
void sort_words(const backend& device, int threads, const sort_job& job) {
  if (!job.needs_ties()) return sort_as<Word, void>(device, threads, job);
  (job.sorted_values != nullptr && job.values.width == 8 ? sort_as<Word, u64> : sort_as<Word, u32>)(device, threads,
                                                                                                    job);
}

}  // namespace

void sort(const backend& device, int threads, const sort_job& job) {
  (job.word_bytes == 4   ? sort_words<u32>
   : job.word_bytes == 8 ? sort_words<u64>
                         : sort_words<u128>)(device, threads, job);
}

}  // namespace warpkey::detail::cpu
