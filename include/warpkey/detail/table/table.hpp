// What one thread does to a table. Both bulk calls and refs go through here.
//
// A key is inserted in the first free slot on its way. Slots are not freed meanwhile, so two threads with equal keys
// meet at the same slot, and that is all the agreement they need.
#pragma once

#include "warpkey/detail/table/atomics.hpp"
#include "warpkey/detail/table/layout.hpp"

namespace warpkey::detail::tables {

/// What other threads may be doing.
enum class access : u8 {
  frozen,    ///< only reading; the table is in global memory
  bulk,      ///< the same as this one; the table is in global memory
  live,      ///< whatever refs allow
  streamed,  ///< as `frozen`, and it leaves a GPU's L2 to the marks
};

template <class Keys, class Value>
struct table {
  using key_word = typename Keys::word;
  using value_word = Value;
  using slot = slot_fields<Keys, Value>;
  using tag_word = decltype(slot::tag);

  static constexpr bool has_value = !std::is_same_v<Value, nothing>;
  static constexpr bool is_value_atomic = std::is_integral_v<Value>;

  table_memory memory;
  Keys keys;

  struct target {
    probe way;
    tag_word tag;
  };

  struct match {
    /// False where the key is absent, or has no room.
    bool is_there = false;
    slot* place = nullptr;
    bool is_new = false;
    /// Set by a frozen `find`.
    Value value{};
  };

  [[nodiscard]] WARPKEY_PORTABLE target target_of(const key_word& key) const {
    const u64 hash = keys.hash(key, memory.seed);
    const u32 high = memory.segment_hash(hash);
    const u32 low = memory.bucket_hash(hash);
    target aim{probe(memory, high, low), (high ^ low) | 4};
    if constexpr (Keys::are_tags) {
      aim.tag = key < marker_count ? marker_count : key;
      if (key < marker_count) aim.way.bucket = memory.buckets() + static_cast<u32>(key);
    }
    return aim;
  }

  template <access Access = access::live>
  [[nodiscard]] WARPKEY_PORTABLE slot* slot_at(u32 bucket, u32 index) const {
    auto* slots = static_cast<slot*>(memory.slots);
    if (Access != access::live) return slots + (u64{bucket} * bucket_slots) + index;
    return slots + (u64{bucket} * memory.bucket_stride) + (index * memory.slot_stride);
  }

  /// The key of a slot in use.
  [[nodiscard]] WARPKEY_PORTABLE key_word key_of(const slot& held, u32 bucket) const {
    if constexpr (Keys::are_tags) {
      return bucket < memory.buckets() ? held.tag : bucket - memory.buckets();
    } else {
      return held.key;
    }
  }

  template <access Access>
  [[nodiscard]] WARPKEY_PORTABLE match find(const key_word& key) const {
    const target aim = target_of(key);
    return find_from<Access>(aim, key, scan_bucket<Access>(aim.way.bucket, aim.tag, key));
  }

  /// A frozen `find` for a step over rows. On a GPU, all lanes of the warp must call it.
  [[nodiscard]] WARPKEY_PORTABLE match find_if_wanted(const key_word& key, bool is_wanted) const {
#ifdef __CUDA_ARCH__
    if constexpr (is_packed<Keys, Value> && sizeof(slot) == 16) {
      return memory.streams_slots ? find_in_fours<access::streamed>(key, is_wanted)
                                  : find_in_fours<access::frozen>(key, is_wanted);
    } else
#endif
      return is_wanted ? find<access::frozen>(key) : match{};
  }

  /// A frozen `find` of many keys on a CPU. It calls `visit(row, is_there, value)` in order. Keys take their steps in
  /// rounds, so that cache misses overlap and no branch depends on one key.
  template <class KeyAt, class Visit>
  void find_each(i64 begin, i64 end, const KeyAt& key_at, const Visit& visit) const {
    constexpr u32 block = 256;
    constexpr i64 lookahead = 32;
    u32 buckets[lookahead];
    tag_word tags[lookahead];
    const auto prepare = [&](i64 row) {
      const target aim = target_of(key_at(row));
      buckets[u64(row - begin) % lookahead] = aim.way.bucket;
      tags[u64(row - begin) % lookahead] = aim.tag;
      __builtin_prefetch(slot_at<access::frozen>(aim.way.bucket, 0));
    };
    for (i64 row = begin; row < end && row < begin + lookahead; ++row) prepare(row);
    for (i64 first = begin; first < end; first += block) {
      const auto count = static_cast<u32>(end - first < block ? end - first : block);
      bool is_there[block];
      Value values[block];
      u8 pending[block];
      u32 left = 0;
      const auto look = [&](u32 item, u32 bucket, tag_word tag) {
        const scan seen = scan_bucket<access::frozen>(bucket, tag, key_at(first + item));
        is_there[item] = seen.found != bucket_slots;
        values[item] = seen.value;
        pending[left] = static_cast<u8>(item);
        left += (seen.found == bucket_slots) & !seen.has_empty;
      };
      for (u32 item = 0; item < count; ++item) {
        look(item, buckets[item % lookahead], tags[item % lookahead]);
        if (first + item + lookahead < end) prepare(first + item + lookahead);
      }
      target aims[block];
      for (u32 at = 0; at < left; ++at) aims[pending[at]] = target_of(key_at(first + pending[at]));
      while (left != 0) {
        u32 going = 0;
        for (u32 at = 0; at < left; ++at) {
          probe& way = aims[pending[going] = pending[at]].way;
          const u32 from = way.bucket;
          const bool may_go_on = (way.steps < memory.blind_steps) | may_lie_beyond<access::frozen>(way);
          const bool goes_on = may_go_on & way.advance(memory);
          __builtin_prefetch(slot_at<access::frozen>(goes_on ? way.bucket : from, 0));
          going += goes_on;
        }
        left = 0;
        for (u32 at = 0; at < going; ++at) look(pending[at], aims[pending[at]].way.bucket, aims[pending[at]].tag);
      }
      for (u32 item = 0; item < count; ++item) visit(first + item, is_there[item], values[item]);
    }
  }

  /// What a search reads first.
  [[nodiscard]] const slot* home_of(const key_word& key) const {
    return slot_at<access::frozen>(target_of(key).way.bucket, 0);
  }

  /// For a CPU that is about to insert: if the first bucket is full, it asks for the next two.
  void prefetch_detour(const key_word& key) const {
    probe way = target_of(key).way;
    if (atomic::read(&slot_at<access::frozen>(way.bucket, bucket_slots - 1)->tag) == empty_tag) return;
    __builtin_prefetch(memory.marks + way.bucket, 1);
    for (int step = 0; step < 2 && way.advance(memory); ++step)
      __builtin_prefetch(slot_at<access::frozen>(way.bucket, 0), 1);
  }

  /// Leaves the count of a new key to the caller.
  template <access Access>
  WARPKEY_PORTABLE match find_or_insert(const key_word& key, const Value& value) const {
    // What a stale L1 shows of slots that are claimed whole is either still true, or caught by the claim.
    constexpr access reading = Access == access::bulk && is_claimed_whole ? access::frozen : Access;
    const target start = target_of(key);
    target aim = start;

    // Search as far as the key could be, and on to a free slot.
    probe room = aim.way;
    u32 free = bucket_slots;
    for (bool may_exist = true;;) {
      const scan seen = scan_bucket<reading>(aim.way.bucket, aim.tag, key);
      if (seen.found != bucket_slots) return match_of<Access>(aim, seen);
      if (free == bucket_slots) {
        free = seen.free;
        room = aim.way;
      }
      may_exist = may_exist && !seen.has_empty && may_lie_beyond<reading>(aim.way);
      if (!may_exist && free != bucket_slots) break;
      if ((!may_exist && gives_up<Access>(aim.way)) || !aim.way.advance(memory)) break;
    }

    // Claim that slot or, where other keys are quicker, a later one.
    aim.way = room;
    for (probe marked = start.way; free != bucket_slots;) {
      if (marked.steps != aim.way.steps) mark_way<Access>(marked, aim.way.steps);
      WARPKEY_UNROLL(1)
      for (; free < bucket_slots; ++free) {
        slot* const place = slot_at<Access>(aim.way.bucket, free);
        const tag_word other = claim(place, aim.tag, key, value);
        if (other == empty_tag) return {true, place, true};
        if (other == aim.tag && holds<Access>(place, key)) return {true, place};
      }
      while (free == bucket_slots && !gives_up<Access>(aim.way) && aim.way.advance(memory)) {
        const scan seen = scan_bucket<reading>(aim.way.bucket, aim.tag, key);
        if (seen.found != bucket_slots) return match_of<Access>(aim, seen);
        free = seen.free;
      }
    }
    // Another thread may have filled the table with this very key.
    atomic::gpu_fence();
    return Access == access::live ? find<Access>(key) : match{};
  }

  /// False if another thread was first. Leaves the count to the caller.
  WARPKEY_PORTABLE bool erase(slot* place) const {
    for (;;) {
      const tag_word tag = settled_tag(place);
      if (tag == erased_tag || atomic::replace(&place->tag, tag, erased_tag) == tag) return tag != erased_tag;
    }
  }

  /// Replaces the value by `change(value)`, at once for other threads. False if the key has been erased.
  template <class Change>
  WARPKEY_PORTABLE bool update(slot* place, const Change& change) const {
    if constexpr (is_value_atomic) {
      atomic::update(&place->value, change);
      return true;
    } else {
      tag_word tag = busy_tag;
      for (atomic::backoff pause; tag == busy_tag;) {
        tag = atomic::read(&place->tag);
        if (tag >= marker_count && atomic::replace(&place->tag, tag, busy_tag) == tag) {
          atomic::gpu_fence();
          write_words(place->value, change(place->value));
          atomic::gpu_fence();
          atomic::write(&place->tag, tag);
        } else if (tag != erased_tag) {
          tag = busy_tag;
        }
        atomic::keep_in_loop(tag);
        if (tag == busy_tag) pause.wait();
      }
      return tag != erased_tag;
    }
  }

  WARPKEY_PORTABLE void count_inserted(i64 count) const { atomic::add(&memory.own_stripe().size, count); }

  WARPKEY_PORTABLE void count_erased(i64 count) const {
    count_inserted(-count);
    atomic::add(&memory.own_stripe().erased, count);
  }

 private:
  /// Whether one compare-and-swap writes a whole slot, which is then never busy.
#if !defined(__CUDA_ARCH__)
  static constexpr bool is_claimed_whole = false;
#elif __CUDA_ARCH__ >= 900
  static constexpr bool is_claimed_whole = is_packed<Keys, Value>;
#else
  static constexpr bool is_claimed_whole = is_packed<Keys, Value> && sizeof(slot) <= 8;
#endif

#ifdef __CUDA_ARCH__
  static constexpr bool is_on_gpu = true;
#else
  static constexpr bool is_on_gpu = false;
#endif

  struct scan {
    /// The key's slot, if any.
    u32 found = bucket_slots;
    /// The first slot that is empty or erased, if any.
    u32 free = bucket_slots;
    bool has_empty = false;
    Value value{};
  };

  template <access Access>
  static constexpr bool is_read_only = Access == access::frozen || Access == access::streamed;

  template <access Access>
  [[nodiscard]] WARPKEY_PORTABLE match match_of(const target& aim, const scan& seen) const {
    const bool is_there = seen.found != bucket_slots;
    return {is_there, is_there ? slot_at<Access>(aim.way.bucket, seen.found) : nullptr, false, seen.value};
  }

#ifdef __CUDA_ARCH__
  template <access Access>
  __device__ __forceinline__ static uint4 read_vector(const void* address) {
    const auto* source = static_cast<const uint4*>(address);
    return Access == access::streamed ? __ldcs(source) : __ldca(source);
  }

  /// Four lanes read each other's first buckets, so that each takes one request to memory and not four.
  template <access Access>
  [[nodiscard]] __device__ __forceinline__ match find_in_fours(const key_word& key, bool is_wanted) const {
    const target aim = target_of(key);
    const u32 own = threadIdx.x % bucket_slots;
    slot read[bucket_slots];
    for (u32 turn = 0; turn < bucket_slots; ++turn) {
      const u32 bucket = __shfl_sync(~0U, aim.way.bucket, turn, bucket_slots);
      read[turn] = bits_as<slot>(read_vector<Access>(slot_at<Access>(bucket, own)));
    }
    // A byte for each lane's bucket: a bit for each slot that matches, and one for an empty slot.
    u32 outcomes = 0;
    for (u32 turn = 0; turn < bucket_slots; ++turn) {
      const tag_word wanted = __shfl_sync(~0U, aim.tag, turn, bucket_slots);
      if (read[turn].tag == wanted) outcomes |= 1U << (8 * turn);
      if (read[turn].tag == empty_tag) outcomes |= 16U << (8 * turn);
    }
    outcomes <<= own;
    outcomes |= __shfl_xor_sync(~0U, outcomes, 1);
    outcomes |= __shfl_xor_sync(~0U, outcomes, 2);
    outcomes >>= 8 * own;
    scan seen{static_cast<u32>(__ffs(static_cast<int>(outcomes | 16)) - 1), bucket_slots, (outcomes & 0xf0) != 0};
    for (u32 turn = 0; turn < bucket_slots; ++turn) {
      const Value value = __shfl_sync(~0U, read[turn].value, seen.found, bucket_slots);
      if (turn == own) seen.value = value;
    }
    return is_wanted ? find_from<Access>(aim, key, seen) : match{};
  }
#endif

  template <access Access>
  [[nodiscard]] WARPKEY_PORTABLE match find_from(target aim, const key_word& key, scan seen) const {
    while (seen.found == bucket_slots && !seen.has_empty &&
           (aim.way.steps < memory.blind_steps || may_lie_beyond<Access>(aim.way)) && aim.way.advance(memory)) {
      seen = scan_bucket<Access>(aim.way.bucket, aim.tag, key);
    }
    return match_of<Access>(aim, seen);
  }

  template <access Access>
  [[nodiscard]] WARPKEY_PORTABLE scan scan_bucket(u32 bucket, tag_word wanted, const key_word& key) const {
    scan seen;
    if constexpr ((is_read_only<Access> || (Access == access::bulk && !is_on_gpu)) && is_packed<Keys, Value>) {
      const slot* const first = slot_at<Access>(bucket, 0);
#ifdef __CUDA_ARCH__
      slot copy[bucket_slots];
      uint4 vectors[sizeof copy / 16];
      for (u32 at = 0; at < sizeof copy / 16; ++at)
        vectors[at] = read_vector<Access>(reinterpret_cast<const uint4*>(first) + at);
      memcpy(copy, vectors, sizeof copy);
      for (int index = bucket_slots - 1; index >= 0; --index) {
        const bool matches = copy[index].tag == wanted;
        seen.free = copy[index].tag < marker_count ? index : seen.free;
        seen.found = matches ? index : seen.found;
        if constexpr (has_value) seen.value = matches ? copy[index].value : seen.value;
      }
      seen.has_empty = copy[bucket_slots - 1].tag == empty_tag;
#else
      // Without a branch that depends on the slot. A busy one counts as free, and the claim finds out whose it is.
      u32 matches = 1U << bucket_slots;
      u32 frees = matches;
      for (u32 index = 0; index < bucket_slots; ++index) {
        const tag_word tag = is_read_only<Access> ? first[index].tag : atomic::read(&first[index].tag);
        matches |= u32{tag == wanted} << index;
        frees |= u32{tag < marker_count} << index;
        seen.has_empty = tag == empty_tag;
      }
      seen.found = __builtin_ctz(matches);
      seen.free = __builtin_ctz(frees);
      if constexpr (is_read_only<Access>) seen.value = first[seen.found % bucket_slots].read_value();
#endif
    } else {
      for (u32 index = 0; index < bucket_slots && !seen.has_empty; ++index) {
        slot* const place = slot_at<Access>(bucket, index);
        const tag_word tag = is_read_only<Access> ? place->tag : settled_tag(place);
        if (tag == wanted && holds<Access>(place, key)) {
          seen.found = index;
          if (is_read_only<Access>) seen.value = place->read_value();
          break;
        }
        if (tag < marker_count && seen.free == bucket_slots) seen.free = index;
        seen.has_empty = tag == empty_tag;
      }
    }
    return seen;
  }

  /// For a slot that has the key's tag.
  template <access Access>
  [[nodiscard]] WARPKEY_PORTABLE bool holds(const slot* place, const key_word& key) const {
    if (!is_read_only<Access> && !is_claimed_whole) atomic::gpu_fence();
    if constexpr (Keys::are_tags) {
      return true;
    } else {
      return keys.equal(place->key, key);
    }
  }

  WARPKEY_PORTABLE static tag_word settled_tag(const slot* place) {
    tag_word tag = atomic::read(&place->tag);
    if constexpr (!is_claimed_whole) {
      WARPKEY_UNROLL(1)
      for (atomic::backoff pause; tag == busy_tag; tag = atomic::read(&place->tag)) pause.wait();
    }
    return tag;
  }

  template <class Stored>
  WARPKEY_PORTABLE static void write_words(Stored& target, const Stored& source) {
    if constexpr (std::is_integral_v<Stored>) {
      atomic::write(&target, source);
    } else {
      for (u32 word = 0; word < sizeof source / sizeof(u64); ++word) atomic::write(&target.at[word], source.at[word]);
    }
  }

  /// Fills the slot and returns `empty_tag` if it is free, and otherwise returns its tag.
  WARPKEY_PORTABLE static tag_word claim(slot* place, tag_word tag, const key_word& key, const Value& value) {
    if constexpr (is_claimed_whole) {
      using whole = std::conditional_t<sizeof(slot) == 16, u128, std::conditional_t<sizeof(slot) == 8, u64, u32>>;
      whole filled = tag;
      if constexpr (has_value) filled |= whole{value} << (4 * sizeof(slot));
      for (whole expected = 0;;) {
        const whole seen = atomic::replace(reinterpret_cast<whole*>(place), expected, filled);
        if (seen == expected) return empty_tag;
        if (static_cast<tag_word>(seen) >= marker_count) return static_cast<tag_word>(seen);
        expected = seen;
      }
    } else {
      tag_word seen = busy_tag;
      while (seen == busy_tag) {
        seen = settled_tag(place);
        if (seen < marker_count && atomic::replace(&place->tag, seen, busy_tag) == seen) {
          if constexpr (has_value) write_words(place->value, value);
          if constexpr (!Keys::are_tags) write_words(place->key, key);
          atomic::gpu_fence();
          atomic::write(&place->tag, tag);
          seen = empty_tag;
        } else if (seen < marker_count) {
          seen = busy_tag;
        }
        atomic::keep_in_loop(seen);
      }
      return seen;
    }
  }

  [[nodiscard]] WARPKEY_PORTABLE u32* mark_word(const probe& way) const {
    return reinterpret_cast<u32*>(memory.marks) + (way.bucket / 4);
  }

  /// For a bucket that has no empty slot.
  template <access Access>
  [[nodiscard]] WARPKEY_PORTABLE bool may_lie_beyond(const probe& way) const {
    const u32 marks = is_read_only<Access> ? *mark_word(way) : atomic::read(mark_word(way));
    // Erased keys leave their marks behind, so a long life without a rebuild needs this bound.
    return (marks & way.mark_in_word()) != 0 &&
           (way.steps < short_probe || way.steps < atomic::read(&memory.stripes->longest_probe));
  }

  template <access Access>
  WARPKEY_PORTABLE void mark_way(probe& way, u32 steps) const {
    WARPKEY_UNROLL(1)
    for (; way.steps < steps; way.advance(memory)) atomic::set_bits(mark_word(way), way.mark_in_word());
    if (steps > short_probe) atomic::raise(&memory.stripes->longest_probe, steps);
    // Whoever sees the key must be able to find it.
    if (Access == access::live) atomic::gpu_fence();
  }

  /// Now and then on a long way, a ref asks whether the table is full. Bulk calls have made sure of their room.
  template <access Access>
  [[nodiscard]] WARPKEY_PORTABLE bool gives_up(const probe& way) const {
    if (Access != access::live || way.steps % short_probe != short_probe - 1) return false;
    u64 size = 0;
    WARPKEY_UNROLL(1)
    for (u32 stripe = 0; stripe <= memory.stripe_mask; ++stripe) size += atomic::read(&memory.stripes[stripe].size);
    return static_cast<i64>(size) >= memory.capacity;
  }
};

}  // namespace warpkey::detail::tables
