// The CPU's peer for maps: plain loops over Boost's flat map. It is timed where Boost 1.81 or later is installed.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "workload.hpp"

#if __has_include(<boost/unordered/unordered_flat_map.hpp>)
#include <boost/unordered/unordered_flat_map.hpp>
#define WARPKEY_WITH_BOOST
#endif

namespace warpkey::bench {

/// Clears a map that has room for `capacity` keys, and inserts the pairs. With `wanted` keys, it does so beforehand,
/// and what is timed is finding those.
template <class T>
std::vector<peer_call> boost_calls([[maybe_unused]] std::int64_t capacity, [[maybe_unused]] std::span<T> keys,
                                   [[maybe_unused]] std::span<T> values, [[maybe_unused]] std::span<T> wanted = {}) {
#ifdef WARPKEY_WITH_BOOST
  const auto map = std::make_shared<boost::unordered_flat_map<T, T>>(capacity);
  const auto fill = [=] {
    map->clear();
    for (std::size_t row = 0; row < keys.size(); ++row) map->emplace(keys[row], values[row]);
  };
  if (wanted.empty()) return {{"Boost", [=](context& /*ctx*/) { fill(); }}};
  fill();
  return {{"Boost", [=, found = std::vector<T>(wanted.size())](context& /*ctx*/) mutable {
             for (std::size_t row = 0; row < wanted.size(); ++row) {
               const auto entry = map->find(wanted[row]);
               found[row] = entry != map->end() ? entry->second : T{-1};
             }
           }}};
#else
  return {};
#endif
}

}  // namespace warpkey::bench
