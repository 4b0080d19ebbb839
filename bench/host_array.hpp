// Host memory and the threaded loops over it that keep set-up and checking short.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>

namespace warpkey::bench {

/// Unlike a vector, it is not zeroed by one thread before many fill it.
template <class T>
class host_array {
 public:
  host_array() = default;

  explicit host_array(std::int64_t size) : items_(std::make_unique_for_overwrite<T[]>(size)), size_(size) {}

  [[nodiscard]] std::int64_t size() const { return size_; }

  [[nodiscard]] T* data() { return items_.get(); }

  [[nodiscard]] const T* data() const { return items_.get(); }

  T& operator[](std::int64_t index) { return data()[index]; }

  const T& operator[](std::int64_t index) const { return data()[index]; }

 private:
  std::unique_ptr<T[]> items_;
  std::int64_t size_ = 0;
};

template <class Body>
void parallel_for(std::int64_t count, const Body& body) {
#pragma omp parallel for
  for (std::int64_t index = 0; index < count; ++index) body(index);
}

template <class Predicate>
std::optional<std::int64_t> find_first(std::int64_t count, const Predicate& matches) {
  std::int64_t first = count;
#pragma omp parallel for reduction(min : first)
  for (std::int64_t index = 0; index < count; ++index) {
    if (matches(index)) first = std::min(first, index);
  }
  return first < count ? std::optional(first) : std::nullopt;
}

template <class Predicate>
std::int64_t count_where(std::int64_t count, const Predicate& matches) {
  std::int64_t total = 0;
#pragma omp parallel for reduction(+ : total)
  for (std::int64_t index = 0; index < count; ++index) total += matches(index) ? 1 : 0;
  return total;
}

template <class Function>
auto tabulate(std::int64_t size, const Function& item_at) {
  host_array<std::invoke_result_t<Function, std::int64_t>> items(size);
  parallel_for(size, [&](std::int64_t index) { items[index] = item_at(index); });
  return items;
}

}  // namespace warpkey::bench
