// Runs a program on a tile of rows whose groups are known.
#pragma once

#include "states/merge.hpp"
#include "states/real.hpp"

namespace warpkey::detail {

/// One operand's values for a tile, converted in place as its states ask for them.
template <class Tile>
class operand_tile {
 public:
  u64 values[Tile::items] = {};
  typename Tile::mask valid = 0;

  WK_PORTABLE void prepare(const state_program& program, state s, const Tile& rows) {
    if (s.operand == state::no_operand) {
      valid = rows.all();
      return;
    }
    const column_ref& column = program.operands[s.operand];
    const shape wanted = shape_for(s.op, column);
    if (s.operand != loaded_ || (shape_ != shape::integer && shape_ != wanted)) {
      loaded_ = s.operand;
      shape_ = shape::integer;
      if (s.op != state_op::count) column.load_words(rows, values);
      valid = column.valid_rows(rows);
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
    const bool needs_real = op == state_op::add_float || op == state_op::multiply || op == state_op::moments;
    const bool is_real = column.kind == value_kind::floating && column.width == 8;
    return needs_real && !is_real ? shape::real : shape::integer;
  }

  int loaded_ = -1;
  shape shape_ = shape::integer;
};

template <class Memory>
WK_PORTABLE_CALL void merge_row(const state_program& program, state_words target, i64 row) {
  merge_group<Memory>(program, target, [&](int word) { return load<u64>(program.operands[word].data + (8 * row)); });
}

/// `groups.each(word, mask, update)` calls `update(memory, state_words, item)` for the items in `mask`, with the
/// words of that item's group from `word` on.
template <class Tile, class Groups>
WK_PORTABLE void update_states(const state_program& program, const Tile& rows, const Groups& groups) {
  if (program.is_merge) {
    groups.each(0, rows.all(), [&](auto memory, state_words target, int item) {
      merge_row<decltype(memory)>(program, target, rows.row(item));
    });
    return;
  }
  operand_tile<Tile> operand;
  for (int number = 0; number < program.state_count; ++number) {
    const state s = program.states[number];
    operand.prepare(program, s, rows);
    const auto& values = operand.values;
    const auto apply = [&](auto update) { groups.each(s.first_word, operand.valid, update); };
    switch (s.op) {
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
      case state_op::add_float:
        // Adding zero turns -0.0 into 0.0, which keeps -0.0 for the sum of nothing.
        apply([&](auto memory, state_words target, int item) {
          memory.add_float(target[0], bits_as<double>(values[item]) + 0.0);
        });
        break;
      case state_op::minimum:
        apply([&](auto memory, state_words target, int item) { memory.minimum(target[0], values[item]); });
        break;
      case state_op::maximum:
        apply([&](auto memory, state_words target, int item) { memory.maximum(target[0], values[item]); });
        break;
      default:
        apply([&](auto memory, state_words target, int item) {
          const state_value own{{s.op == state_op::moments ? 1 : values[item], values[item]}};
          merge_state<decltype(memory)>(s.op, &program.ranked[s.ranked], target, own);
        });
    }
  }
}

}  // namespace warpkey::detail
