// A table's memory, and what the host knows of its contents.
#pragma once

#include <memory>

#include "warpkey/context.hpp"
#include "warpkey/detail/table/engine.hpp"
#include "warpkey/table_options.hpp"

namespace warpkey::detail::tables {

/// A set's values have width 0.
struct element_type {
  u32 width = 0;
  number_kind kind = number_kind::other;

  template <class T>
  static element_type of() {
    if constexpr (std::is_same_v<T, nothing>) {
      return {};
    } else {
      const input_array none = std::span<const T>();
      return {none.width, none.kind};
    }
  }

  bool operator==(const element_type&) const = default;
};

/// Two arrays of one length. The second is empty for sets.
struct array_pair {
  buffer first;
  buffer second;
  i64 size = 0;
};

class store {
 public:
  /// Without an engine it uses a precompiled one.
  store(const context& ctx, element_type key, element_type value, const table_options& options,
        std::unique_ptr<const engine> custom = nullptr);

  [[nodiscard]] i64 size() const;

  [[nodiscard]] i64 capacity() const { return memory_.capacity; }

  void clear();
  void reserve(i64 capacity);
  void rehash(i64 capacity);

  /// For work that is queued at once.
  [[nodiscard]] const table_memory& memory() const;

  // For refs, which may use the table at any later time.
  [[nodiscard]] const table_memory& lend_to_read() const;
  [[nodiscard]] const table_memory& lend_to_write(i64 new_keys);

  /// For steps of the library's own. The array algorithms take no const context.
  [[nodiscard]] context& ctx() const { return ctx_; }

  [[nodiscard]] const engine& steps() const { return *engine_; }

  [[nodiscard]] element_type key_type() const { return key_; }

  [[nodiscard]] element_type value_type() const { return value_; }

  [[nodiscard]] bool is_fixed() const { return options_.is_fixed; }

  /// The host's counts would not follow a graph's replays.
  void refuse_capture() const;

 protected:
  /// Room for `wanted` keys, or else the true room. Only the latter waits.
  [[nodiscard]] i64 room_for(i64 wanted) const;

  /// The size, or for a small table a bound on it that needs no wait.
  [[nodiscard]] i64 most_size() const { return !has_writing_refs_ && most_size_ <= 1 << 22 ? most_size_ : size(); }

  [[nodiscard]] bool is_size_known() const { return are_counts_exact_; }

  /// At least doubles, so that growth takes linear time in all.
  void grow_to(i64 capacity);

  /// Rebuilds a table that erasures have left with many stale marks.
  void tidy();

  void note_inserts(i64 most);

  void note_exact_inserts(i64 count) { most_size_ += count; }

  void note_erasures(i64 most);

  /// False if the back end declines.
  bool try_fill(const insertion& job);

  [[nodiscard]] bool is_precompiled() const { return is_precompiled_; }

  [[nodiscard]] bool is_surely_empty() const { return most_size_ == 0 && !has_writing_refs_; }

 private:
  void rebuild(i64 capacity);
  /// At the same capacity, if there is memory for it.
  void try_rebuild();

  mutable context ctx_;
  element_type key_;
  element_type value_;
  table_options options_;
  bool is_precompiled_;
  std::unique_ptr<const engine> engine_;
  buffer bytes_;
  table_memory memory_{};

  mutable i64 most_size_ = 0;
  mutable i64 most_erased_ = 0;
  mutable bool are_counts_exact_ = true;
  /// It is empty, but its memory is not zeroed yet. A large insert overwrites all of it anyway.
  mutable bool is_clear_pending_ = true;
  mutable bool has_refs_ = false;
  bool has_writing_refs_ = false;
};

}  // namespace warpkey::detail::tables
