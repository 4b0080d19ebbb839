#include "cpu/aggregate.hpp"

#include <algorithm>
#include <atomic>
#include <span>
#include <vector>

#include "cpu/cursors.hpp"
#include "cpu/group_table.hpp"
#include "cpu/scratch_allocator.hpp"
#include "cpu/threads.hpp"

namespace warpkey::detail::cpu {
namespace {

constexpr i64 default_thread_cache_bytes = 512 << 10;
constexpr i64 most_pieces = 2048;
constexpr i64 fewest_rows_per_thread = 16384;

void scatter_operand(const column_ref& from, const column_ref& to, const row_tile& rows, const u32* places) {
  if (to.data != nullptr) {
    u64 values[row_tile::items];
    from.load_raw(rows, values);
    rows.each([&, data = const_cast<u8*>(to.data), width = to.width](int item) {
      store_word(data, places[item], width, values[item]);
      prefetch_next_line(data + (u64{places[item]} * width));
    });
  }
  if (to.validity != nullptr) {
    rows.each([&](int item) { const_cast<u8*>(to.validity)[places[item]] = from.is_valid(rows.row(item)); });
  }
}

template <class Keys>
class aggregation {
 public:
  aggregation(backend& device, int threads, const aggregate_job& job, Keys keys)
      : device_(device),
        job_(job),
        keys_(keys),
        threads_(threads),
        shares_(std::clamp<i64>(job.rows / fewest_rows_per_thread, 1, threads)),
        scratch_(std::make_shared<scratch_allocator>(*device.memory)) {}

  std::optional<groups> run() {
    const strategy chosen = choose();
    device_.report.used = chosen;
    if (chosen == strategy::global) shares_ = 1;
    const std::vector<group_list> lists =
        chosen == strategy::partitioned ? by_pieces() : by_threads(chosen == strategy::direct ? job_.keys.domain : 0);
    if (!fits_plan_) return std::nullopt;
    return concatenate(lists);
  }

 private:
  using word = typename Keys::word;

  [[nodiscard]] i64 table_bytes() const {
    return job_.estimate.groups *
           static_cast<i64>(sizeof(word) + (5 * sizeof(u32)) + (sizeof(u64) * job_.program.word_count));
  }

  [[nodiscard]] i64 thread_cache_bytes() const {
    return static_cast<i64>(device_.overrides.local_memory_bytes.value_or(default_thread_cache_bytes));
  }

  [[nodiscard]] strategy choose() const {
    const strategy forced = device_.overrides.first_strategy;
    const i64 domain = job_.keys.domain;
    if (forced != strategy::automatic && (forced != strategy::direct || domain != 0)) return forced;
    // A table per thread has to be merged, which is only cheap while each sees its keys many times.
    const bool repeats = job_.estimate.groups * shares_ * 4 <= job_.rows || shares_ == 1;
    if (domain != 0 && repeats) return strategy::direct;
    const bool is_cached = table_bytes() <= thread_cache_bytes() || table_bytes() * shares_ <= device_.cache_bytes();
    if (!is_cached || !repeats) return strategy::partitioned;
    return shares_ == 1 ? strategy::global : strategy::local;
  }

  /// Calls `visit(keys, rows)` on each tile of one thread's share, until some key is found to be outside the plan.
  template <class Visit>
  void scan_share(i64 share, Visit visit) {
    const row_range range(job_.rows, shares_, share);
    for (i64 first = range.begin; first < range.end && fits_plan_.load(std::memory_order_relaxed);
         first += row_tile::items) {
      const auto rows = row_tile::within(first, range.end);
      word keys[row_tile::items];
      if (keys_.load(rows, keys)) {
        visit(keys, rows);
      } else {
        fits_plan_ = false;
      }
    }
  }

  std::vector<group_list> by_threads(u32 domain) {
    std::vector<std::unique_ptr<group_table<Keys>>> tables(shares_);
    // Without a sample the estimate is the number of rows, so the table starts small and grows.
    const i64 expected = job_.estimate.is_sampled ? std::min(job_.estimate.groups * 9 / 8, job_.rows / shares_) : 1024;
    run_jobs(threads_, shares_, [&](i64 share, int /*thread*/) {
      tables[share] =
          std::make_unique<group_table<Keys>>(keys_, job_.program, scratch_, std::min(expected, job_.rows), domain);
      scan_share(share, [&](const word* keys, const row_tile& rows) { tables[share]->add_rows(keys, rows); });
    });
    for (i64 gap = 1; gap < shares_ && fits_plan_; gap *= 2) {
      run_jobs(threads_, divide_up(shares_ - gap, 2 * gap), [&](i64 pair, int /*thread*/) {
        tables[2 * gap * pair]->merge(std::move(*tables[(2 * gap * pair) + gap]).release());
      });
    }
    std::vector<group_list> lists;
    lists.push_back(std::move(*tables.front()).release());
    return lists;
  }

  std::vector<group_list> by_pieces() {
    const auto pieces = static_cast<u32>(std::clamp(divide_up(2 * table_bytes(), thread_cache_bytes()),
                                                    std::min(most_pieces, 4 * shares_), most_pieces));
    const auto piece_of = [&](const word& key) { return scale_hash(keys_.hash(key), pieces); };

    std::vector<u32> cursors(shares_ * pieces);
    run_jobs(threads_, shares_, [&](i64 share, int /*thread*/) {
      u32* counts = &cursors[share * pieces];
      scan_share(share, [&](const word* keys, const row_tile& rows) {
        rows.each([&](int item) { ++counts[piece_of(keys[item])]; });
      });
    });
    if (!fits_plan_) return {};
    const std::vector<u32> starts = counts_to_cursors(cursors, pieces);

    const moved_rows moved(device_, job_.rows, sizeof(word), job_.program);
    auto* moved_keys = moved.keys.data<word>();
    run_jobs(threads_, shares_, [&](i64 share, int /*thread*/) {
      u32* next = &cursors[share * pieces];
      scan_share(share, [&](const word* keys, const row_tile& rows) {
        u32 places[row_tile::items];
        rows.each([&](int item) {
          places[item] = next[piece_of(keys[item])]++;
          moved_keys[places[item]] = keys[item];
          prefetch_next_line(moved_keys + places[item]);
        });
        for (int number = 0; number < job_.program.operand_count; ++number) {
          scatter_operand(job_.program.operands[number], moved.program.operands[number], rows, places);
        }
      });
    });

    std::vector<group_list> lists(pieces);
    scratch_->keep_spares(8 * shares_);
    run_jobs(threads_, pieces, [&](i64 piece, int /*thread*/) {
      const i64 end = starts[piece + 1];
      const i64 expected = std::min(job_.estimate.groups * 5 / 4 / pieces, end - starts[piece]);
      group_table<Keys> table(keys_, moved.program, scratch_, expected, 0);
      for (i64 first = starts[piece]; first < end; first += row_tile::items) {
        table.add_rows(moved_keys + first, row_tile::within(first, end));
      }
      lists[piece] = std::move(table).release();
    });
    return lists;
  }

  groups concatenate(const std::vector<group_list>& lists) {
    std::vector<i64> starts{0};
    for (const group_list& list : lists) starts.push_back(starts.back() + list.count);
    groups result = allocate_groups(device_, starts.back(), job_);
    result.count = starts.back();
    const i64 words = job_.program.word_count;
    run_jobs(threads_, std::ssize(lists), [&](i64 number, int /*thread*/) {
      const group_list& list = lists[number];
      for (i64 group = 0; job_.wants_keys && group < list.count; ++group) {
        keys_.write(result.keys.data(), starts[number] + group, list.keys.data<word>()[group]);
      }
      for (i64 at = 0; at < words; ++at) {
        u64* output = result.words[at].data<u64>() + starts[number];
        for (i64 group = 0; group < list.count; ++group) output[group] = list.states.data<u64>()[(group * words) + at];
      }
    });
    return result;
  }

  backend& device_;
  const aggregate_job& job_;
  Keys keys_;
  int threads_;
  /// The ranges that the rows are divided into, one for each thread at work.
  i64 shares_;
  std::shared_ptr<scratch_allocator> scratch_;
  std::atomic<bool> fits_plan_ = true;
};

}  // namespace

std::optional<groups> aggregate(backend& device, int threads, const aggregate_job& job) {
  const hasher hash(hasher::use::table, device.overrides.constant_hash);
  const auto run = [&](auto keys) { return aggregation(device, threads, job, keys).run(); };
  switch (job.keys.width) {
    case key_width::bits32: return run(packed_keys<u32>{job.keys.packed, hash});
    case key_width::bits64: return run(packed_keys<u64>{job.keys.packed, hash});
    case key_width::bits128: return run(packed_keys<u128>{job.keys.packed, hash});
    default:
      return job.wide->is_one_text() ? run(text_keys{job.wide->part(0), hash.is_constant()})
                                     : run(wide_keys{*job.wide, hash.is_constant()});
  }
}

}  // namespace warpkey::detail::cpu
