// Sorts each chunk into a run, and merges the runs with the same sort.
#include <algorithm>
#include <numeric>

#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "streams/chunk_reader.hpp"
#include "streams/operators.hpp"

namespace warpkey::detail::streamed {
namespace {

/// Cuts the runs into short blocks, and reads those in the order of their first rows. Whatever sorts before the first
/// row of the next block, the *fence*, is final. The rest, at most a block of each run, is read again.
class merger {
 public:
  merger(workspace& space, std::vector<batches> runs, std::vector<sort_key> by, extent most)
      : space_(space), by_(std::move(by)), most_(most) {
    const extent block = most.divided_by(4 * std::ssize(runs));
    for (batches& rows : runs) {
      const extent size = extent_of(rows);
      if (size.rows != 0) runs_.push_back({std::move(rows), size, rows_within(size, block)});
    }
    order_blocks();
  }

  /// The next rows that are final.
  std::optional<batch> next() {
    if (!round_) return std::nullopt;
    std::vector<i64> finished(runs_.size());
    batch result = round_->force([&](context& ctx, const table_view& rows) { return merge(ctx, rows, finished); });
    for (std::size_t at = 0; at < runs_.size(); ++at) runs_[at].begin += finished[at];
    round_.reset();
    if (fence_ >= 0) plan_round();
    if (round_) round_->start_upload();
    return result;
  }

 private:
  struct run {
    batches rows;
    extent size;
    i64 block_rows;
    /// The rows of the next round.
    i64 begin = 0;
    i64 end = 0;

    [[nodiscard]] extent part(i64 count) const { return {count, count * divide_up(size.bytes, size.rows)}; }
  };

  void order_blocks() {
    column_names keys;
    for (const sort_key& key : by_) {
      if (!std::ranges::contains(keys, key.name)) keys.push_back(key.name);
    }
    context& host = space_.store;
    batches heads;
    std::vector<i32> owners;
    for (const run& own : runs_) {
      i64 next = 0;
      for (const batch& part : own.rows) {
        std::vector<i64> rows;
        for (; next < part.rows(); next += own.block_rows) rows.push_back(next);
        next -= part.rows();
        const row_list firsts{column_ref::array(rows.data(), sizeof(i64)), std::ssize(rows)};
        heads.push_back(space_.adopt(gather(host.backend(), part.view.select(keys), firsts)));
        owners.insert(owners.end(), rows.size(), static_cast<i32>(&own - runs_.data()));
        host.backend().memory->release_unused();
      }
    }
    const column order = argsort(host, space_.load(host, heads).view, by_);
    for (const i64 block : order.values<i64>()) blocks_.push_back(owners[block]);
    plan_round();
  }

  void plan_round() {
    extent total;
    for (const run& own : runs_) total += own.part(own.end - own.begin);
    // Or one huge row that is left over would let each round take just a block.
    total.bytes = std::min(total.bytes, most_.bytes / 2);
    for (const std::size_t first = next_block_; next_block_ < blocks_.size(); ++next_block_) {
      run& own = runs_[blocks_[next_block_]];
      const extent block = own.part(std::min(own.block_rows, own.size.rows - own.end));
      if (next_block_ != first && !(total + block).is_within(most_)) break;
      total += block;
      own.end += block.rows;
    }
    batches parts;
    starts_ = {0};
    fence_ = -1;
    for (const run& own : runs_) {
      const bool has_fence = next_block_ < blocks_.size() && &own == &runs_[blocks_[next_block_]];
      const i64 count = own.end - own.begin + (has_fence ? 1 : 0);
      append_slice(own.rows, own.begin, count, parts);
      starts_.push_back(starts_.back() + count);
      if (has_fence) fence_ = starts_.back() - 1;
    }
    round_ = std::make_unique<pending_step>(space_, std::move(parts));
  }

  /// Equal keys stay in order, because the runs lie in theirs.
  table merge(context& ctx, const table_view& rows, std::vector<i64>& finished) const {
    backend& device = ctx.backend();
    const column order = argsort(ctx, rows, by_);
    if (fence_ < 0) return gather(device, rows, row_list::of(order));
    {
      const buffer places = device.allocate<i64>(rows.rows());
      const buffer starts = device.allocate<i64>(std::ssize(starts_));
      const buffer counts = device.allocate<i64>(std::ssize(finished));
      device.upload(starts.data(), starts_.data(), starts.size());
      device.run(invert_order{order.values<i64>().data(), places.data<i64>()}, rows.rows());
      device.run(count_rows_before{places.data<i64>(), fence_, starts.data<i64>(), counts.data<i64>()},
                 std::ssize(finished));
      device.download(finished.data(), counts.data(), counts.size());
    }
    return gather(device, rows, row_list::of(order.view().slice(0, std::reduce(finished.begin(), finished.end()))));
  }

  workspace& space_;
  std::vector<sort_key> by_;
  extent most_;
  std::vector<run> runs_;
  /// The run of each block.
  std::vector<i32> blocks_;
  std::size_t next_block_ = 0;

  std::unique_ptr<pending_step> round_;
  /// Where each run's rows are in the round.
  std::vector<i64> starts_;
  /// -1 in the last round.
  i64 fence_ = -1;
};

batch_source merged(workspace& space, std::vector<batches> runs, std::vector<sort_key> by, extent most, i64 left) {
  merger merging(space, std::move(runs), std::move(by), most);
  while (left > 0) {
    std::optional<batch> rows = merging.next();
    if (!rows) break;
    if (rows->rows() > left) rows = rows->slice(0, left);
    left -= rows->rows();
    co_yield std::move(*rows);
  }
}

}  // namespace

batch_source sort(workspace& space, batch_source rows, std::vector<sort_key> by, std::optional<i64> limit) {
  chunk_reader reader(space, std::move(rows));
  std::vector<batches> runs;
  // A round of the merge takes more memory than the sorting of a run, which has been seen to fit.
  extent most{1, 1};
  const step sort_chunk = [&](context& ctx, const table_view& chunk) {
    table sorted = in_memory::sort(ctx, chunk, by, limit);
    most = {space.chunk.rows, std::max(most.bytes, std::min(measure(ctx.backend(), chunk), space.chunk.bytes) * 3 / 4)};
    return sorted;
  };
  while (std::optional<batch> run = reader.next(sort_chunk)) {
    if (runs.empty() && (reader.is_done() || limit == 0)) {
      co_yield std::move(*run);
      co_return;
    }
    runs.emplace_back().push_back(space.stash(*run));
  }

  const auto fan_in = std::clamp<std::size_t>(std::min<i64>(space.fan_out, most.rows / 4), 2, 256);
  while (runs.size() > fan_in) {
    std::vector<batches> longer;
    for (std::size_t first = 0; first < runs.size(); first += fan_in) {
      const auto begin = std::make_move_iterator(runs.begin()) + first;
      std::vector<batches> some(begin, begin + std::min(fan_in, runs.size() - first));
      longer.push_back(space.stash_all(merged(space, std::move(some), by, most, limit.value_or(INT64_MAX))));
    }
    runs = std::move(longer);
  }
  co_yield std::ranges::elements_of(merged(space, std::move(runs), by, most, limit.value_or(INT64_MAX)));
}

batch_source ordered(workspace& space, batch_source rows, column_names by, bool drops_keys) {
  std::vector<sort_key> keys(by.size());
  for (std::size_t at = 0; at < by.size(); ++at) keys[at].name = by[at];
  for (batch part : sort(space, space.lightened(std::move(rows)), std::move(keys), std::nullopt)) {
    column_names kept = part.view.names();
    std::erase_if(kept, [&](const std::string& name) { return drops_keys && std::ranges::contains(by, name); });
    part = part.select(kept);
    co_yield std::move(part);
  }
}

column row_numbers(context& ctx, i64 first, i64 count) {
  backend& device = ctx.backend();
  return make_column(device, type_id::int64, count, shifted_integers(device, column_ref::row_numbers(), count, first));
}

}  // namespace warpkey::detail::streamed
