#include <warpkey/warpkey.hpp>

std::int64_t use(warpkey::context& ctx, const warpkey::table_view& rows, std::span<const std::int64_t> keys) {
  warpkey::hash_map<std::int64_t, std::int64_t> map(ctx);
  map.insert(keys, keys);
  const warpkey::table totals = group_by(ctx, distinct(ctx, rows), {"k"}, {{"total", "v", warpkey::agg::sum}});
  return sort(ctx, totals, {{"total"}}).rows() + map.size();
}
