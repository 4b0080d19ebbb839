#include <warpkey/cuda/hash_tables.cuh>

auto use(warpkey::context& ctx, std::span<std::int64_t> keys, std::span<std::int64_t> values) {
  warpkey::hash_map<std::int64_t, std::int64_t> map(ctx);
  map.insert(keys, values);
  map.find(keys, values, 0);
  return map.retrieve_all();
}
