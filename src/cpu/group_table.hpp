// One thread's table of groups. It grows, so a wrong estimate costs only cache misses.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <span>
#include <utility>

#include "cpu/group_keys.hpp"
#include "states/job.hpp"
#include "states/update.hpp"

namespace warpkey::detail::cpu {

struct plain_memory {
  static constexpr bool is_plain = true;

  static u64 read(const u64* word) { return *word; }

  static u64 replace(u64* word, u64 expected, u64 value) {
    return *word == expected ? std::exchange(*word, value) : *word;
  }

  static void increment(u64* word) { ++*word; }

  static void add(u64* word, u64 value) { *word += value; }

  static i64 add_wrapping(u64* word, u64 value) { return wraps_in_sum(std::exchange(*word, *word + value), value); }

  static addends fetch_add_float(u64* word, u64 value) {
    return {std::exchange(*word, float_sum::apply(*word, value)), value};
  }

  template <class Operation>
  static void combine(Operation /*operation*/, u64* word, u64 value) {
    *word = Operation::apply(*word, value);
  }
};

/// Groups in order of arrival: their keys, and their states side by side.
struct group_list {
  i64 count = 0;
  buffer keys;
  buffer states;
};

template <class Keys>
class group_table {
 public:
  using word = typename Keys::word;

  /// With a `domain`, keys index the table directly.
  group_table(const Keys& keys, const state_program& program, std::shared_ptr<allocator> memory, i64 expected,
              u32 domain)
      : keys_(keys), program_(program), memory_(std::move(memory)), domain_(domain) {
    reserve(expected + row_tile::items);
  }

  void add_rows(const word* keys, const row_tile& rows) {
    tile_groups groups{.words = static_cast<u64>(program_.word_count), .rows = rows};
    find_groups(keys, rows, groups.numbers);
    groups.states = list_.states.data<u64>();
    update_states<true>(program_, rows, groups);
  }

  void merge(const group_list& other) {
    const i64 words = program_.word_count;
    for (i64 first = 0; first < other.count; first += row_tile::items) {
      const auto rows = row_tile::within(first, other.count);
      u32 numbers[row_tile::items];
      find_groups(other.keys.data<word>() + first, rows, numbers);
      rows.each([&](int item) {
        const u64* from = other.states.data<u64>() + (rows.row(item) * words);
        merge_group<plain_memory, true>(program_, {list_.states.data<u64>() + (numbers[item] * words), 1},
                                        [&](int number) { return from[number]; });
      });
    }
  }

  group_list release() && { return std::move(list_); }

 private:
  struct tile_groups {
    u64* states;
    u64 words;
    const row_tile& rows;
    u32 numbers[row_tile::items];

    static constexpr bool unrolls_windows = true;

    template <bool Unrolls, class Update>
    WK_PORTABLE void each(int first_word, u64 mask, Update update) const {
      const auto visit = [&](int item) {
        update(plain_memory{}, state_words{states + (numbers[item] * words) + first_word, 1}, item);
      };
      if (mask == rows.all()) return rows.each(visit);
      for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
    }
  };

  void find_groups(const word* keys, const row_tile& rows, u32* numbers) {
    if (list_.count + rows.count > room_) reserve(2 * room_);
    auto* slots = slots_.data<u32>();
    if (domain_ != 0) {
      rows.each([&](int item) {
        u32& group = slots[load<u32>(keys + item)];
        if (group == 0) group = append(keys[item]);
        numbers[item] = group - 1;
      });
      return;
    }
    // The keys that are in their first slots are found without a branch.
    const u32 mask = slot_mask_;
    const word* known = list_.keys.data<word>();
    u32 homes[row_tile::items];
    u8 missed[row_tile::items];
    int misses = 0;
    rows.each([&](int item) { numbers[item] = slots[homes[item] = home(keys[item])]; });
    rows.each([&](int item) {
      // An empty slot leads to the first group, which is as good a candidate as any.
      numbers[item] -= numbers[item] != 0;
      missed[misses] = item;
      misses += list_.count == 0 || !keys_.equal(known[numbers[item]], keys[item]);
    });
    for (const u8 item : std::span(missed, misses)) {
      u32 at = homes[item];
      while (slots[at] != 0 && !keys_.equal(known[slots[at] - 1], keys[item])) at = (at + 1) & mask;
      if (slots[at] == 0) slots[at] = append(keys[item]);
      numbers[item] = slots[at] - 1;
    }
  }

  /// Pieces are chosen by a hash's top bits, so slots are chosen by the others.
  [[nodiscard]] u32 home(const word& key) const { return keys_.hash(key) & slot_mask_; }

  u32 append(const word& key) {
    list_.keys.data<word>()[list_.count] = key;
    u64* states = list_.states.data<u64>() + (list_.count * program_.word_count);
    for (int number = 0; number < program_.word_count; ++number) states[number] = program_.identities[number];
    return static_cast<u32>(++list_.count);
  }

  buffer resized(const buffer& old, std::size_t group_bytes) const {
    buffer result(room_ * group_bytes, memory_, nullptr);
    std::copy_n(old.data(), list_.count * group_bytes, result.data());
    return result;
  }

  buffer cleared(std::size_t bytes) const {
    buffer result(bytes, memory_, nullptr);
    std::fill_n(result.data(), bytes, std::byte{0});
    return result;
  }

  void reserve(i64 groups) {
    room_ = groups;
    list_.keys = resized(list_.keys, sizeof(word));
    list_.states = resized(list_.states, program_.word_count * sizeof(u64));
    if (domain_ != 0) {
      if (slots_.size() == 0) slots_ = cleared(domain_ * sizeof(u32));
      return;
    }
    // A sparse table spares mispredicted branches, for as long as it stays in the nearest caches.
    constexpr u64 sparse_slots = 1 << 16;
    const auto wanted = static_cast<u64>(groups);
    const u64 slot_count =
        std::min(1ULL << 32, std::bit_ceil(std::max(3 * wanted, std::min(16 * wanted, sparse_slots))));
    slots_ = {};
    slots_ = cleared(slot_count * sizeof(u32));
    slot_mask_ = static_cast<u32>(slot_count - 1);
    auto* slots = slots_.data<u32>();
    for (i64 group = 0; group < list_.count; ++group) {
      u32 at = home(list_.keys.data<word>()[group]);
      while (slots[at] != 0) at = (at + 1) & slot_mask_;
      slots[at] = static_cast<u32>(group + 1);
    }
  }

  Keys keys_;
  const state_program& program_;
  std::shared_ptr<allocator> memory_;
  u32 domain_;
  group_list list_;
  i64 room_ = 0;
  /// Groups are numbered from 1 here, so that cleared memory is empty.
  buffer slots_;
  u32 slot_mask_ = 0;
};

}  // namespace warpkey::detail::cpu
