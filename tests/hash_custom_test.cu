// Containers with users' own keys, hashes and functors.

#include "container_model.hpp"
#include "warpkey/cuda/hash_tables.cuh"

namespace warpkey::test {
namespace {

using std::int32_t;
using std::int64_t;

WARPKEY_SUITE_PER_BACKEND(CustomTable);

/// Keys that agree modulo 1000 are equal.
struct hash_of_remainder {
  WARPKEY_PORTABLE std::uint64_t operator()(int32_t key) const { return key % 1000; }
};

struct same_remainder {
  WARPKEY_PORTABLE bool operator()(int32_t a, int32_t b) const { return a % 1000 == b % 1000; }
};

struct all_ones {
  WARPKEY_PORTABLE std::uint64_t operator()(int64_t /*key*/) const { return ~0ULL; }
};

struct extent {
  int64_t least;
  int64_t most;
  int64_t rows;
};

struct widen {
  WARPKEY_PORTABLE extent operator()(const extent& a, const extent& b) const {
    return {minimum{}(a.least, b.least), maximum{}(a.most, b.most), a.rows + b.rows};
  }
};

struct add_key {
  WARPKEY_PORTABLE void operator()(int32_t key, int32_t& value) const { value += key; }
};

struct record_key {
  int32_t* key_of_value;

  WARPKEY_PORTABLE void operator()(int32_t key, int32_t value) const { key_of_value[value] = key; }
};

TEST_P(CustomTable, TakesLargeKeysAndValues) {
  expect_agreement<hash_map<bytes<20>, bytes<37>>, bytes<37>, false>(ctx());
}

TEST_P(CustomTable, DoesNotTakeEqualHashesForEqualKeys) {
  container_model<hash_multimap<int64_t, int32_t, host_device<all_ones>>, int32_t, true>(ctx(), {100, 150, 30}, 3)
      .run();
}

TEST_P(CustomTable, UsesItsOwnEquality) {
  key_index<int32_t, host_device<hash_of_remainder>, host_device<same_remainder>> index(ctx());
  const device_vector<int64_t> given(ctx(), 6);
  EXPECT_EQ(index.get_or_add(device_vector<int32_t>(ctx(), {1000, 2, 0, 5002, 7, 3000}), given), 3);
  EXPECT_EQ(given.read(), (numbers{0, 1, 0, 1, 2, 0}));
  EXPECT_EQ(download(ctx(), index.keys().span()), (std::vector{1000, 2, 7}));
}

TEST_P(CustomTable, AppliesAFunctorWhateverTheContention) {
  constexpr int64_t rows = 120'000;
  for (const int64_t keys : {1, 40, 60'000}) {
    numbers ids = sequence(rows);
    std::vector<extent> alone;
    for (int64_t& id : ids) {
      alone.push_back({id, id, 1});
      id %= keys;
    }
    hash_map<int64_t, extent> map(ctx());
    for (int round = 0; round < 2; ++round) {
      map.insert_or_apply(device_vector<int64_t>(ctx(), ids), device_vector<extent>(ctx(), alone),
                          host_device{widen{}});
    }
    const device_vector<extent> found(ctx(), keys);
    map.find(device_vector<int64_t>(ctx(), sequence(keys)), found, extent{});
    int64_t key = 0;
    for (const extent& own : found.read()) {
      ASSERT_EQ((numbers{own.least, own.most, own.rows}), (numbers{key, rows - keys + key, 2 * rows / keys}));
      ++key;
    }
  }
}

TEST_P(CustomTable, VisitsEachItemOnce) {
  const device_vector<int32_t> keys(ctx(), {0, 2, 70, 2});
  const device_vector<int32_t> values(ctx(), {3, 2, 1, 0});
  const device_vector<int32_t> found(ctx(), 4);
  hash_map<int32_t, int32_t> map(ctx());
  map.insert(keys, values);
  map.for_each(host_device{add_key{}});
  map.insert_or_apply(keys, values, bit_xor{});
  map.find(keys, found, -1);
  EXPECT_EQ(found.read(), (std::vector{0, 6, 70, 6}));

  hash_multimap<int32_t, int32_t> multimap(ctx());
  multimap.insert(keys, values);
  multimap.for_each(host_device{record_key{found.begin()}});
  EXPECT_EQ(found.read(), (std::vector{2, 70, 2, 0}));
}

#ifdef __CUDACC__

TEST_P(CustomTable, RunsUnwrappedFunctorsOnlyOnAGpu) {
  hash_set<int32_t, hash_of_remainder, same_remainder> set(ctx());
  const auto insert = [&] { set.insert(device_vector<int32_t>(ctx(), {1, 1001, 2})); };
  if (on_gpu()) {
    insert();
  } else {
    expect_error(is<invalid_argument>, insert, {"host_device"});
  }
  EXPECT_EQ(set.size(), on_gpu() ? 2 : 0);
}

WARPKEY_SUITE(SharedTable, only(device_kind::cuda));

/// Each block counts 2,000 keys, forgets key 1, and adds the rest to `totals`. Returns its size, or -1 if it was full.
template <class Key>
__global__ void count_in_shared_memory(typename hash_map<Key, int32_t>::ref_type totals, int keys, int64_t* sizes) {
  __shared__ shared_hash_map<Key, int32_t, 200> storage;
  const auto counts = storage.start();
  bool was_full = false;
  for (int at = static_cast<int>(threadIdx.x); at < 2000; at += static_cast<int>(blockDim.x)) {
    was_full |= counts.insert_or_apply(at % keys, 1, plus{}) == insert_result::full;
  }
  was_full = __syncthreads_or(was_full) != 0;
  counts.erase(1);
  __syncthreads();
  counts.for_each(threadIdx.x, blockDim.x, [&](Key key, int32_t count) {
    was_full |= totals.insert_or_apply(key, count, plus{}) == insert_result::full;
  });
  if (threadIdx.x == 0) sizes[blockIdx.x] = was_full ? -1 : storage.size();
}

__global__ void count_remainders(int64_t* size) {
  __shared__ shared_hash_set<int32_t, 100> storage;
  const insert_result outcome = storage.start().insert(static_cast<int32_t>(threadIdx.x % 37));
  const bool was_full = __syncthreads_or(outcome == insert_result::full) != 0;
  if (threadIdx.x == 0) *size = was_full ? -1 : storage.size();
}

TEST_P(SharedTable, AsASet) {
  const device_vector<int64_t> size(ctx(), 1);
  count_remainders<<<1, 256, 0, ctx().stream()>>>(size.begin());
  EXPECT_EQ(size.read(), numbers{37});
}

template <class Key>
void expect_shared_counts(context& ctx) {
  hash_map<Key, int32_t> totals(ctx);
  const device_vector<int64_t> sizes(ctx, 30);
  count_in_shared_memory<Key><<<30, 96, 0, ctx.stream()>>>(totals.ref(2000), 200, sizes.begin());
  EXPECT_EQ(sizes.read(), numbers(30, 199));
  EXPECT_EQ(download(ctx, totals.retrieve_all().values.span()), std::vector<int32_t>(199, 300));
  count_in_shared_memory<Key><<<30, 96, 0, ctx.stream()>>>(totals.ref(), 2000, sizes.begin());
  EXPECT_EQ(sizes.read(), numbers(30, -1));
}

TEST_P(SharedTable, CountsWithinABlockAndReportsWhenFull) {
  expect_shared_counts<int32_t>(ctx());
  expect_shared_counts<int64_t>(ctx());
  expect_shared_counts<int128>(ctx());
}

#endif

}  // namespace
}  // namespace warpkey::test
