// Runs a program on a tile of rows whose groups are known.
#pragma once

#include "states/merge.hpp"
#include "states/real.hpp"

namespace warpkey::detail {

/// One operand's values for a tile, converted in place as its states ask for them.
template <class Tile, bool AnyProgram>
class operand_tile {
 public:
  u64 values[Tile::items] = {};
  typename Tile::mask valid = 0;

  WK_PORTABLE void prepare(const state_program& program, state s, const Tile& rows) {
    if (s.operand == state::no_operand || (AnyProgram && program.merges(s))) {
      valid = rows.all();
      return;
    }
    const column_ref& column = program.operands[s.operand];
    const shape wanted = shape_for(s.op, column);
    if (s.operand != loaded_ || (shape_ != shape::integer && shape_ != wanted)) {
      loaded_ = s.operand;
      shape_ = shape::integer;
      valid = s.op == state_op::count ? column.valid_rows(rows) : column.load_words(rows, values);
      if (column.kind == value_kind::row_number) rows.map(values, [&](u64 row) { return row + program.first_row; });
    }
    if (shape_ == wanted) return;
    shape_ = wanted;
    if (wanted == shape::ordered) {
      make_ordered(column, rows, values);
    } else {
      rows.map(values, [&](u64 word) { return bits_as<u64>(to_real(word, column)); });
    }
  }

 private:
  enum class shape : u8 { integer, real, ordered };

  WK_PORTABLE static shape shape_for(state_op op, const column_ref& column) {
    if (op == state_op::minimum || op == state_op::maximum) return shape::ordered;
    const bool needs_real =
        op == state_op::add_float || op == state_op::add_window || op == state_op::multiply || op == state_op::moments;
    const bool is_real = column.kind == value_kind::floating && column.width == 8;
    return needs_real && !is_real ? shape::real : shape::integer;
  }

  int loaded_ = -1;
  shape shape_ = shape::integer;
};

/// The state of an `add_wide` for one row.
struct wide_term {
  u64 low;
  i64 wraps;
};

WK_PORTABLE wide_term window_term(bit_window window, u64 real) {
  const i128 digits = window.digits_of(real);
  const auto low = static_cast<u64>(digits);
  return {low, static_cast<i64>(static_cast<u64>(digits >> 64) + (low >> 63))};
}

/// The term for `scaled * 2^63`, which is whole. A CPU converts a float sooner than it shifts 128 bits.
WK_PORTABLE wide_term whole_term(double scaled) {
  const auto high = static_cast<i64>(scaled);
  const u64 low = (static_cast<u64>(high) << 63) + static_cast<i64>((scaled - static_cast<double>(high)) * 0x1p63);
  return {low, (high >> 1) + (high & static_cast<i64>(low >> 63))};
}

/// The update that adds each item's digits in a window. A back end may recognise it and do several at once.
template <int Items>
struct adding_window {
  const u64 (&values)[Items];
  bit_window window;

  [[nodiscard]] WK_PORTABLE wide_term term(int item) const { return window_term(window, pick(values, item)); }

  template <class Memory>
  WK_PORTABLE void operator()(Memory /*memory*/, state_words target, int item) const {
    const auto [low, wraps] = term(item);
    if (adds_for_free<Memory> || low != 0 || wraps != 0) merge_wide_sum<Memory>(target, low, wraps);
  }
};

/// The update that combines each item's value into one word. A back end may recognise it and do a tile at once.
template <class Operation, int Items>
struct combining {
  const u64 (&values)[Items];

  [[nodiscard]] WK_PORTABLE u64 value(int item) const {
    // Adding zero turns -0.0 into 0.0, which keeps -0.0 for the sum of nothing.
    return std::is_same_v<Operation, float_sum> ? float_sum::apply(values[item], 0) : values[item];
  }

  template <class Memory>
  WK_PORTABLE void operator()(Memory /*memory*/, state_words target, int item) const {
    Memory::combine(Operation{}, target[0], value(item));
  }
};

/// `groups.each<Unrolls>(word, mask, update)` calls `update(memory, state_words, item)` for the items in `mask`, with
/// the words of that item's group from `word` on. Only short updates are worth unrolling.
/// Without `AnyProgram`, the program must be `is_common()`.
template <bool AnyProgram, class Tile, class Groups>
WK_PORTABLE void update_states(const state_program& program, const Tile& located, const Groups& groups) {
  operand_tile<Tile, AnyProgram> operand;
  for (int number = 0; number < program.state_count; ++number) {
    const state s = program.states[number];
    const Tile rows = located.unhoisted();
    operand.prepare(program, s, rows);
    const auto& values = operand.values;
    const auto apply = [&](auto update) { groups.template each<true>(s.first_word, operand.valid, update); };
    // Merging and the rarer operations share the general route at the end.
    switch (AnyProgram && program.merges(s) ? state_op::moments : s.op) {
      case state_op::count:
        apply([&](auto memory, state_words target, int /*item*/) { memory.increment(target[0]); });
        break;
      case state_op::add:
        apply([&](auto memory, state_words target, int item) { memory.add(target[0], values[item]); });
        break;
      case state_op::add_wide: {
        const u32 unsigned_top = program.operands[s.operand].kind == value_kind::signed_integer ? 0 : 1;
        apply([&](auto memory, state_words target, int item) {
          merge_wide_sum<decltype(memory)>(target, values[item], (values[item] >> 63) & unsigned_top);
        });
        break;
      }
      case state_op::add_float: apply(combining<float_sum, Tile::items>{values}); break;
      case state_op::minimum: apply(combining<least, Tile::items>{values}); break;
      case state_op::maximum: apply(combining<greatest, Tile::items>{values}); break;
      default:
        if constexpr (AnyProgram && Tile::stride == 1) {  // A CPU has room for code that a kernel has not.
          if (s.op == state_op::add_window && !program.merges(s)) {
            const bit_window window = program.windows[s.first_word];
            if (window.holds_values) {
              const auto scale = bits_as<double>(static_cast<u64>(1023 - 63 - window.low) << 52);
              apply([&values, scale](auto memory, state_words target, int item) {
                const auto [low, wraps] = whole_term(bits_as<double>(values[item]) * scale);
                merge_wide_sum<decltype(memory)>(target, low, wraps);
              });
            } else {
              apply(adding_window<Tile::items>{values, window});
            }
            break;
          }
        }
        if constexpr (AnyProgram) {
          groups.template each<false>(s.first_word, operand.valid, [&](auto memory, state_words target, int item) {
            const u64 value = pick(values, item);
            const auto earlier = [&](int word) {
              return load<u64>(program.operands[s.operand + word - s.first_word].data + (u64{8} * rows.row(item)));
            };
            state_value own{{s.op == state_op::moments ? 1 : value, value, 0, 0, 0, 0}};
            if (s.op == state_op::add_window) {
              const auto [low, wraps] = window_term(program.windows[s.first_word], value);
              own = {{low, static_cast<u64>(wraps), 0, 0, 0, 0}};
            }
            if (program.merges(s)) own = read_state(s, earlier);
            merge_state<decltype(memory)>(s.op, program.ranked[s.ranked], target, own);
          });
        } else {
          // Only `add_window` is left.
          groups.template each<Groups::unrolls_windows>(
              s.first_word, operand.valid, adding_window<Tile::items>{values, program.windows[s.first_word]});
        }
    }
  }
}

}  // namespace warpkey::detail
