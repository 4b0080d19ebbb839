// The engine for one kind of key and one size of value.
#pragma once

#include "warpkey/detail/table/extract.hpp"

namespace warpkey::detail::tables {

/// What the steps over a batch of keys share.
template <class Table>
struct keyed_step {
  Table table;
  key_batch batch;

  [[nodiscard]] WARPKEY_PORTABLE typename Table::key_word key_at(i64 row) const {
    return batch.keys.read_key<typename Table::key_word>(row);
  }

  [[nodiscard]] const void* first_address(i64 row) const { return table.home_of(key_at(row)); }
};

template <class Table>
struct look_up_step : keyed_step<Table> {
  lookup job;
  typename Table::value_word fallback;

  using takes_whole_warps = void;

  WARPKEY_PORTABLE void operator()(i64 row) const {
    const bool is_wanted = row < job.batch.rows && job.batch.has(row);
    const auto key = is_wanted ? this->key_at(row) : typename Table::key_word{};
    const auto match = this->table.find_if_wanted(key, is_wanted);
    if (row < job.batch.rows) record(row, match.is_there, match.value);
  }

  void on_range(i64 begin, i64 end) const {
    this->table.find_each(
        begin, end, [&](i64 row) { return this->key_at(row); },
        [&](i64 row, bool is_there, const auto& value) { record(row, is_there & job.batch.has(row), value); });
  }

  WARPKEY_PORTABLE void record(i64 row, bool is_found, const typename Table::value_word& value) const {
    if (job.values) job.values.write(row, is_found ? value : typename Table::value_word(fallback));
    if (job.found != nullptr) job.found[row] = is_found;
    if (job.missing != nullptr) job.missing[row] = job.batch.has(row) && !is_found;
  }
};

template <class Keys>
struct elect_step {
  table_memory memory;
  Keys keys;
  key_batch batch;
  election votes;

  WARPKEY_PORTABLE void operator()(i64 row) const {
    using word = typename Keys::word;
    if (!batch.has(row)) return;
    const word key = batch.keys.read_key<word>(row);
    const u64 hash = keys.hash(key, memory.seed);
    const u32 tag = (memory.segment_hash(hash) >> election::row_bits) | 1;
    const u32 own = (tag << election::row_bits) | votes.row_in(static_cast<u32>(row));
    u32 at = scale_hash(memory.bucket_hash(hash), votes.size);
    for (;; at = at + 1 == votes.size ? 0 : at + 1) {
      u32 seen = atomic::read(votes.entries + at);
      if (seen == 0) seen = atomic::replace(votes.entries + at, 0, own);
      if (seen == 0) break;
      if (seen >> election::row_bits == tag && keys.equal(batch.keys.read_key<word>(votes.row_in(seen)), key)) {
        if (own > seen) atomic::raise(votes.entries + at, own);
        break;
      }
    }
    votes.entry_of_row[row] = at;
  }
};

/// `atomic::combine` with a type and an operator that are known at run time.
template <class Word>
WARPKEY_PORTABLE void combine_numbers(Word* word, Word value, operation op, number_kind kind) {
  const auto as = [&](auto number) {
    if (op == operation::plus) return atomic::combine(word, number, plus{});
    op == operation::minimum ? atomic::combine(word, number, minimum{}) : atomic::combine(word, number, maximum{});
  };
  if (kind == number_kind::floating) return as(bits_as<std::conditional_t<sizeof(Word) == 4, float, double>>(value));
  kind == number_kind::signed_integer ? as(static_cast<std::make_signed_t<Word>>(value)) : as(value);
}

/// Returns whether the key is new. Rows with equal keys race, unless the rule is `apply`.
template <class Table>
WARPKEY_PORTABLE bool insert_in_bulk(const Table& table, const typename Table::key_word& key,
                                     const typename Table::value_word& value, [[maybe_unused]] on_match rule,
                                     [[maybe_unused]] operation op, [[maybe_unused]] number_kind kind) {
  const auto match = table.template find_or_insert<access::bulk>(key, value);
  if constexpr (Table::has_value) {
    if (!match.is_new && rule == on_match::assign) match.place->value = value;
  }
  if constexpr (Table::is_value_atomic) {
    if (!match.is_new && rule == on_match::apply) combine_numbers(&match.place->value, value, op, kind);
  }
  return match.is_new;
}

template <class Table>
struct insert_step : keyed_step<Table> {
  insertion job;

  WARPKEY_PORTABLE bool operator()(i64 row) const {
    const bool is_new = job.batch.has(row) && job.leaders.leads(row) &&
                        insert_in_bulk(this->table, this->key_at(row), job.values.read<typename Table::value_word>(row),
                                       job.rule, job.op, job.kind);
    if (job.inserted != nullptr) job.inserted[row] = is_new;
    return is_new;
  }

  WARPKEY_PORTABLE void tally(i64 count) const { this->table.count_inserted(count); }
};

/// Gives each CPU thread the keys of some hashes. It meets their rows in order, so they need no election.
template <class Table>
void insert_by_owner(const context& ctx, const insert_step<Table>& shared_step) {
  const i64 rows = shared_step.batch.rows;
  const u32 owners = rows <= arrays::chunk_length ? 1 : arrays::thread_count(ctx);
  arrays::for_each_job(ctx, owners, [&](i64 owner) {
    constexpr int group = 1024;
    constexpr int lookahead = 24;
    const insert_step<Table> step = shared_step;
    const table_memory& memory = step.table.memory;
    i64 inserted = 0;
    for (i64 row = 0; row < rows;) {
      i64 own[group];
      int count = 0;
      for (; row < rows && count < group; ++row) {
        own[count] = row;
        const u32 hash = memory.segment_hash(step.table.keys.hash(step.key_at(row), memory.seed));
        count += scale_hash(hash, owners) == owner ? 1 : 0;
      }
      for (int at = -lookahead; at < count; ++at) {
        if (at + lookahead < count) __builtin_prefetch(step.first_address(own[at + lookahead]), 1);
        if (const int soon = at + (lookahead / 2); soon >= 0 && soon < count && memory.blind_steps == 0)
          step.table.prefetch_detour(step.key_at(own[soon]));
        if (at >= 0) inserted += step(own[at]);
      }
    }
    step.tally(inserted);
  });
}

template <class Table>
struct erase_step : keyed_step<Table> {
  elements values;

  WARPKEY_PORTABLE bool operator()(i64 row) const {
    auto* const place = this->table.template find<access::bulk>(this->key_at(row)).place;
    const bool is_erased = place != nullptr && this->table.erase(place);
    if (values) values.write(row, is_erased ? place->read_value() : typename Table::value_word{});
    return is_erased;
  }

  WARPKEY_PORTABLE void tally(i64 count) const { this->table.count_erased(count); }
};

/// Tables of one seed keep their keys in the same order of segments, so this works on a few at a time.
template <class Table>
struct move_step {
  Table source;
  Table target;

  WARPKEY_PORTABLE bool operator()(i64 position) const {
    const auto& held = static_cast<const typename Table::slot*>(source.memory.slots)[position];
    return held.tag >= marker_count &&
           target.template find_or_insert<access::bulk>(source.key_of(held, position / bucket_slots), held.read_value())
               .is_new;
  }

  WARPKEY_PORTABLE void tally(i64 count) const { target.count_inserted(count); }
};

template <class Keys, class Value>
class typed_engine final : public engine {
 public:
  using table_type = table<Keys, Value>;

  explicit typed_engine(const Keys& keys = {}) : engine(sizeof(typename table_type::slot)), keys_(keys) {}

  void look_up(const context& ctx, const table_memory& memory, const lookup& job) const override {
    look_up_step<table_type> step{{{memory, keys_}, job.batch}, job, {}};
    if (table_type::has_value && job.fallback != nullptr) memcpy(&step.fallback, job.fallback, job.values.width());
    run_step<Keys::runs>(ctx, job.batch.rows, step);
  }

  void elect(const context& ctx, const table_memory& memory, const key_batch& batch,
             const election& votes) const override {
    run_step<Keys::runs>(ctx, batch.rows, elect_step<Keys>{memory, keys_, batch, votes});
  }

  void insert(const context& ctx, const table_memory& memory, const insertion& job) const override {
    const insert_step<table_type> step{{{memory, keys_}, job.batch}, job};
    if constexpr (Keys::runs == reach::both) {
      if (!arrays::is_on_gpu(ctx)) return insert_by_owner(ctx, step);
    }
    run_step<reach::gpu_only>(ctx, job.batch.rows, step);
  }

  void erase(const context& ctx, const table_memory& memory, const key_batch& batch, elements values) const override {
    run_step<Keys::runs>(ctx, batch.rows, erase_step<table_type>{{{memory, keys_}, batch}, values});
  }

  void move_all(const context& ctx, const table_memory& source, const table_memory& target) const override {
    run_step<Keys::runs>(ctx, source.slot_count(), move_step<table_type>{{source, keys_}, {target, keys_}});
  }

  void extract(const context& ctx, const table_memory& memory, const extraction& job) const override {
    extract_items_of(ctx, extract_job<table_type>{{memory, keys_}, job});
  }

 private:
  Keys keys_;
};

}  // namespace warpkey::detail::tables
