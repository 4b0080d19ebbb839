// Random operators, schemas, data, options and tunings against the reference, on several threads and streams at once.
// WARPKEY_TEST_SEEDS sets how many cases are tried, WARPKEY_TEST_FIRST_SEED where they start, and WARPKEY_TEST_THREADS
// how many run together.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "support/expect_join.hpp"
#include "support/fixture.hpp"
#include "support/reference.hpp"

namespace warpkey::test {
namespace {

std::int64_t from_environment(const char* name, std::int64_t fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stoll(text);
}

tuning random_tuning(random_source& random, std::int64_t rows) {
  using enum strategy;
  tuning result{.first_strategy = random.pick({automatic, direct, local, global, partitioned})};
  if (random.one_in(3)) {
    result.narrowest_key = random.pick({key_width::bits64, key_width::bits128, key_width::wide});
  }
  if (random.one_in(3)) {
    result.estimated_groups = random.pick({1, 100, 10'000, 10'000'000});
  }
  if (random.one_in(2)) {
    result.sample_rows = random.pick({1, 5, 100});
  }
  if (random.one_in(2)) {
    result.local_memory_bytes = random.pick<std::size_t>({16, 99}) * 1024;
  }
  if (random.one_in(4)) {
    result.chunk_rows = 1 + (rows / (2 + random.below(3)));
  }
  if (random.one_in(8)) {
    result.always_streams = true;
    result.chunk_rows = 1 + (rows / random.pick({1, 2, 3, 5, 5, 20}));
  }
  result.constant_hash = rows <= 1000 && random.one_in(6);
  return result;
}

/// What the columns of one name share on both sides of a join.
struct column_kind {
  std::string name;
  data_type type;
  std::int64_t values;
  spread where;
};

class random_case {
 public:
  random_case(context& ctx, std::uint64_t seed) : ctx_(ctx), random_(seed) {
    rows_ = random_.below(random_.one_in(50) ? 40'000 : random_.pick({10, 300, 300, 3000, 7000}));
    for (int left = random_.pick({1, 1, 1, 2, 2, 3, 6}); left > 0; --left)
      keys_.push_back(add_kind("k", random_.pick({spread::dense, spread::moderate, spread::scattered})));
    for (int left = random_.pick({0, 1, 1, 2, 3}); left > 0; --left)
      values_.push_back(add_kind("v", random_.pick({spread::dense, spread::moderate})));
    std::ranges::rotate(kinds_, kinds_.begin() + random_.below(std::ssize(kinds_)));
    ctx.set_tuning(random_tuning(random_, rows_));
    ctx.use_64_bit_indices(false);
  }

  void check() {
    const test_table input = upload(draw(rows_));
    switch (random_.below(9)) {
      case 0:
      case 1: return expect_distinct(ctx_, input, keys_, every_keep.at(random_.below(every_keep.size())));
      case 2:
      case 3: return check_group_by(input);
      case 4:
      case 5: return check_sort(input);
      case 6:
      case 7: return check_join(input);
      default: return expect_unique(ctx_, column_named(input.host(), keys_.front()));
    }
  }

 private:
  std::string add_kind(const std::string& prefix, spread where) {
    const data_type& type = random_.one_in(4) ? type_id::int64 : every_type()[random_.below(std::ssize(every_type()))];
    return kinds_
        .emplace_back(
            column_kind{prefix + std::to_string(kinds_.size()), type, random_.pick({1, 2, 10, 100, 10'000}), where})
        .name;
  }

  host_table draw(std::int64_t rows) {
    host_table columns;
    for (const auto& [name, type, values, where] : kinds_) {
      numbers ids = random_ids(rows, values, random_.next());
      if (random_.one_in(6)) std::ranges::replace_if(ids, [](std::int64_t id) { return id % 2 == 1; }, 0);
      if (random_.one_in(4)) std::ranges::sort(ids);
      if (random_.one_in(2)) {
        const std::int64_t rarity = random_.pick({1, 2, 10, 10, 500});
        ids = with_nulls(ids, rarity, random_.next());
      }
      columns.push_back(make_column(name, type, ids, where));
      if (random_.one_in(6)) columns.back().code_type = random_.pick({type_id::int16, type_id::uint32, type_id::int64});
    }
    return columns;
  }

  test_table upload(host_table rows) { return {ctx_, std::move(rows), random_.pick({0, 0, 1, 8, 37})}; }

  test_table keys_of(const test_table& side) {
    host_table keys;
    for (const std::string& name : keys_) keys.push_back(column_named(side.host(), name));
    return upload(keys);
  }

  void check_group_by(const test_table& input) {
    std::vector<aggregation> aggregations = every_aggregate(input.host(), values_);
    std::erase_if(aggregations, [&](const aggregation&) { return !random_.one_in(3); });
    const group_order order = random_.pick({group_order::any, group_order::first_seen, group_order::sorted});
    expect_group_by(ctx_, input, keys_, aggregations, order,
                    random_.one_in(4) ? float_results::reproducible : float_results::fastest);
  }

  void check_sort(const test_table& input) {
    std::vector<sort_key> by;
    for (const std::string& name : keys_) by.push_back(random_key(random_, name));
    const auto limit = random_.one_in(3) ? std::optional(random_.below(random_.pick({20, 2000}))) : std::nullopt;
    numbers order = sorted_rows(input.host(), by);
    order.resize(std::min(limit.value_or(rows_), rows_));
    ctx_.use_64_bit_indices(random_.one_in(2));
    EXPECT_EQ(download_numbers(ctx_, argsort(ctx_, input.view(), by, limit)), order);
    expect_table(ctx_, sort(ctx_, input.view(), by, limit), rows_of(input.host(), order));
  }

  void check_join(const test_table& input) {
    const join_options options{every_kind.at(random_.below(every_kind.size())), random_.one_in(2)};
    // Few keys make a product of the sides.
    const test_table other = upload(draw(random_.below(2 + std::min(2 * rows_, 100'000 / (rows_ + 1)))));
    const auto [left, right] = random_.one_in(2) ? std::pair(&input, &other) : std::pair(&other, &input);
    ctx_.use_64_bit_indices(random_.one_in(2));
    if (random_.one_in(2)) return expect_joined_table(ctx_, *left, *right, keys_, options);
    const test_table left_keys = keys_of(*left);
    expect_join(ctx_, left_keys, keys_of(*right), options);
  }

  context& ctx_;
  random_source random_;
  std::int64_t rows_;
  std::vector<column_kind> kinds_;
  column_names keys_;
  column_names values_;
};

WARPKEY_SUITE_PER_BACKEND(Fuzz);

TEST_P(Fuzz, RandomCasesMatchTheReference) {
  std::atomic<std::int64_t> next = from_environment("WARPKEY_TEST_FIRST_SEED", 0);
  const std::int64_t end = next + from_environment("WARPKEY_TEST_SEEDS", 600);
  std::atomic<bool> has_failed = false;
  const auto work = [&] {
    context own = on_gpu() ? context::cuda(per_thread_stream()) : make_context();
    for (std::int64_t seed = next++; seed < end && !has_failed; seed = next++) {
      SCOPED_TRACE("WARPKEY_TEST_SEEDS=1 WARPKEY_TEST_FIRST_SEED=" + std::to_string(seed));
      EXPECT_NO_THROW(random_case(own, seed).check());
      if (HasFailure()) has_failed = true;
    }
  };
  std::vector<std::jthread> threads(from_environment("WARPKEY_TEST_THREADS", 4));
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

}  // namespace
}  // namespace warpkey::test
