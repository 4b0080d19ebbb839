// The kernels around a fill. Those that follow it return at once unless it has left them work, so nothing waits.
#include "cuda/table_fill.cuh"
#include "tasks/sorting.hpp"

namespace warpkey::detail::cuda {
namespace {

using tables::access;

constexpr u32 rest_threads = 512;

template <class Word, class Value>
using table_of = tables::table<tables::plain_keys<Word>, Value>;

__global__ void __launch_bounds__(rest_threads) find_repeats(const __grid_constant__ repeat_args args) {
  const u32 samples = min(repeat_args::samples, args.rows);
  const u32 pick = (blockIdx.x * rest_threads) + threadIdx.x;
  if (pick >= samples) return;
  const u32 row = spread_pick(pick, samples, args.rows, 0);
  const u64 key =
      args.key_bytes == 4 ? static_cast<const u32*>(args.keys)[row] : static_cast<const u64*>(args.keys)[row];
  // A key that loses its entry to another only makes the sample smaller.
  const u64 hash = avalanche(key) | 1;
  if (atomicExch(args.seen + scale_hash(hash >> 32, repeat_args::entries), hash) == hash) args.state->has_numbers = 1;
}

/// Inserts the rows of the segments that no block could fill, in the table itself.
template <class Word, class Value>
__global__ void __launch_bounds__(rest_threads) insert_deferred(const __grid_constant__ fill_args args) {
  const table_of<Word, Value> table{args.memory, {}};
  u32 inserted = 0;
#pragma unroll 1
  for (u32 at = 0; at < args.state->deferred_count; ++at) {
    const u32 segment = args.deferred[at];
    const row_segment rows = piece_of(args, segment);
    // Rotated, so that short segments do not all fall to the first block.
    const u32 thread = ((blockIdx.x + at) % gridDim.x * rest_threads) + threadIdx.x;
#pragma unroll 1
    for (u32 row = rows.begin + thread; row < rows.end; row += gridDim.x * rest_threads) {
      const Word key = static_cast<const Word*>(args.keys)[row];
      if (!belongs_to(args, segment, key)) continue;
      if (!args.is_ordered) {
        inserted += tables::insert_in_bulk(table, key, value_at<Value>(args, row), args.rule, args.op, args.kind);
      } else if constexpr (table_of<Word, Value>::has_value) {
        const auto match = table.template find_or_insert<access::bulk>(key, 0);
        inserted += static_cast<u32>(match.is_new);
        if (match.is_new || (args.rule == tables::on_match::assign && !is_in_vote(args, match.place))) {
          match.place->value = 0;
          call_vote(args, key, match.place);
        }
      }
    }
  }
  count_inserted(args.memory, inserted);
}

template <class Word, class Value>
__global__ void __launch_bounds__(rest_threads) cast_votes(const __grid_constant__ fill_args args) {
  constexpr int items = 4;
  if (args.state->has_votes == 0) return;
  const table_of<Word, Value> table{args.memory, {}};
  // The rows that are likely to win come first, so that the others need no atomic.
  const auto row_at = [&](u32 turn) { return args.rule == tables::on_match::keep ? turn : args.rows - 1 - turn; };
  for (u32 first = blockIdx.x * items * rest_threads; first < args.rows; first += gridDim.x * items * rest_threads) {
    const auto turns = tile<items, rest_threads>::within(first + threadIdx.x, args.rows);
    const auto key_at = [&](int item) {
      return load_once<Word>(static_cast<const Word*>(args.batch_keys) + row_at(turns.row(item)));
    };
    Word keys[items] = {};
    turns.each([&](int item) { keys[item] = key_at(item); });
    u32 voters = turns.all() & items_where<items>([&](int item) {
                   const u32 bit = filter_bit(args, keys[item]);
                   return has_item(__ldg(args.votes.filter + (bit / 32)), bit % 32);
                 });
#pragma unroll 1
    for (; voters != 0; voters &= voters - 1) {
      const int item = __ffs(static_cast<int>(voters)) - 1;
      auto* const place = table.template find<access::frozen>(pick(keys, item)).place;
      if (is_in_vote(args, place))
        atomic::raise(reinterpret_cast<u32*>(&place->value), priority_of(args, row_at(turns.row(item))));
    }
  }
}

template <class Word, class Value>
__global__ void __launch_bounds__(rest_threads) take_winners_values(const __grid_constant__ fill_args args) {
  if (args.state->has_votes == 0) return;
  auto* const slots = static_cast<typename table_of<Word, Value>::slot*>(args.memory.slots);
  for (i64 word = (blockIdx.x * rest_threads) + threadIdx.x; word * 32 < args.memory.slot_count();
       word += gridDim.x * rest_threads) {
    for (u32 bits = args.votes.slots[word]; bits != 0; bits &= bits - 1) {
      Value& value = slots[(word * 32) + __ffs(static_cast<int>(bits)) - 1].value;
      value = static_cast<const Value*>(args.batch_values)[priority_of(args, static_cast<u32>(value))];
    }
  }
}

}  // namespace

void launch_find_repeats(const queue& on, const repeat_args& args) {
  launch(on, find_repeats, {repeat_args::samples / rest_threads, rest_threads}, args);
}

void launch_finish_fill(const queue& on, u32 key_bytes, u32 value_bytes, const fill_args& args) {
  const launch_shape shape{3 * on.limits.processors, rest_threads};
  visit_fill_types(key_bytes, value_bytes, [&]<class Word, class Value>(Word /*key*/, Value /*value*/) {
    launch(on, insert_deferred<Word, Value>, shape, args);
    if constexpr (table_of<Word, Value>::has_value) {
      if (!args.is_ordered) return;
      launch(on, cast_votes<Word, Value>, shape, args);
      launch(on, take_winners_values<Word, Value>, shape, args);
    }
  });
}

}  // namespace warpkey::detail::cuda
