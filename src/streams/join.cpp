// Passes the left side by a right one that fits, and otherwise splits both by key until it does.
#include "joins/pairs.hpp"
#include "streams/operators.hpp"
#include "streams/schema.hpp"
#include "streams/spilled_parts.hpp"

namespace warpkey::detail::streamed {
namespace {

struct join_plan {
  column_names left_on;
  column_names right_on;
  join_options options;
  /// The rows that are wanted, which may be fewer than those of `options.how`.
  join_kind rows;

  [[nodiscard]] bool keeps_left() const { return rows == join_kind::left || rows == join_kind::full; }

  [[nodiscard]] bool keeps_right() const { return rows == join_kind::right || rows == join_kind::full; }

  [[nodiscard]] join_plan for_rows(join_kind some) const { return {left_on, right_on, options, some}; }

  [[nodiscard]] join_plan as_filter(join_kind how) const {
    return {left_on, right_on, {how, options.nulls_equal, options.order}, how};
  }

  [[nodiscard]] join_plan swapped() const { return {right_on, left_on, options, rows}; }

  table operator()(context& ctx, const table_view& left, const table_view& right) const {
    return in_memory::join(ctx, left, right, left_on, right_on, options, rows);
  }
};

/// The right side must fit.
batch_source probe(workspace& space, batch_source left, batches right, join_plan plan) {
  chunk_reader reader(space, std::move(left));
  right.assign(1, space.load(space.ctx, right));
  const join_plan per_chunk = plan.for_rows(!plan.keeps_right() ? plan.rows
                                            : plan.keeps_left() ? join_kind::left
                                                                : join_kind::inner);
  const join_plan unmatched_right = plan.as_filter(join_kind::anti).swapped();
  batches unmatched = right;
  batches still_unmatched;
  batches no_left;
  const step join_chunk = [&](context& ctx, const table_view& chunk) {
    if (plan.keeps_right()) {
      still_unmatched.clear();
      still_unmatched.push_back(space.adopt(unmatched_right(ctx, space.load(ctx, unmatched).view, chunk)));
      no_left.assign(1, space.stash(space.admit(chunk.slice(0, 0), nullptr)));
    }
    return per_chunk(ctx, chunk, space.load(ctx, right).view);
  };
  while (std::optional<batch> joined = reader.next(join_chunk)) {
    if (plan.keeps_right()) unmatched = std::exchange(still_unmatched, batches());
    co_yield std::move(*joined);
  }
  if (!plan.keeps_right()) co_return;

  right.clear();
  chunk_reader rest(space, source_of(std::move(unmatched)));
  const step extend = [&](context& ctx, const table_view& chunk) {
    return plan(ctx, space.load(ctx, no_left).view, chunk);
  };
  while (std::optional<batch> joined = rest.next(extend)) co_yield std::move(*joined);
}

/// For a right side that does not fit and has very few keys, usually one.
batch_source join_by_blocks(workspace& space, batches left, batches right, join_plan plan) {
  batches keys;
  chunk_reader reader(space, source_of(right));
  const step find_keys = [&](context& ctx, const table_view& chunk) {
    return in_memory::distinct(ctx, chunk, plan.right_on, keep::any);
  };
  while (const std::optional<batch> some = reader.next(find_keys)) keys.push_back(space.stash(*some));

  // A left row's fate depends on the keys alone.
  if (joins::only_filters(plan.rows) || plan.keeps_left()) {
    batch_source rows =
        plan.keeps_left()
            ? probe(space,
                    source_of(space.stash_all(probe(space, source_of(left), keys, plan.as_filter(join_kind::anti)))),
                    keys, plan.for_rows(join_kind::left))
            : probe(space, source_of(left), keys, plan);
    co_yield std::ranges::elements_of(std::move(rows));
    if (!plan.keeps_left()) co_return;
  }

  // Only rows that match are read for each block, so the time follows the result.
  const batches matched = space.stash_all(probe(space, source_of(left), keys, plan.as_filter(join_kind::semi)));
  const extent size = extent_of(right);
  const i64 block_rows = rows_within(size, space.chunk.divided_by(2));
  const join_plan per_block = plan.for_rows(plan.keeps_right() ? join_kind::right : join_kind::inner);
  for (i64 first = 0; first < size.rows; first += block_rows) {
    batches block;
    append_slice(right, first, block_rows, block);
    co_yield std::ranges::elements_of(probe(space, source_of(matched), std::move(block), per_block));
  }
}

batch_source join_parts(workspace& space, const spilled_parts& left, const spilled_parts& right, join_plan plan,
                        int depth) {
  const std::vector<spilled_parts::range> pieces = right.pieces(&left);
  for (const spilled_parts::range piece : pieces) {
    std::optional<spilled_parts> finer_left;
    std::optional<spilled_parts> finer_right;
    const auto join_piece = [&] {
      if (right.size(piece).is_within(space.capacity))
        return probe(space, source_of(left.read(piece)), right.read(piece), plan);
      if (right.size(piece).rows == right.rows())
        return join_by_blocks(space, left.read(piece), right.read(piece), plan);
      chunk_reader lefts(space, source_of(left.read(piece)));
      chunk_reader rights(space, source_of(right.read(piece)));
      finer_left.emplace(space, plan.left_on, depth + 1).add(lefts);
      finer_right.emplace(space, plan.right_on, depth + 1).add(rights);
      return join_parts(space, *finer_left, *finer_right, plan, depth + 1);
    };
    co_yield std::ranges::elements_of(join_piece());
  }
}

/// Adds the column `name`, if there is one.
step numbering(const chunk_reader& reader, const column_names& names, std::size_t side) {
  if (side >= names.size()) return nullptr;
  return [&reader, name = names[side]](context& ctx, const table_view& chunk) {
    return copier(ctx.backend(),
                  ctx.backend())({chunk.with_column(name, row_numbers(ctx, reader.position(), chunk.rows()))});
  };
}

/// Names for each side's row numbers that neither the inputs nor the result have.
column_names order_names(const table_view& left, const table_view& right, const join_options& options) {
  std::size_t longest = 0;
  for (const table_view* side : {&left, &right}) {
    for (const named_view& column : side->columns())
      longest = std::max(longest, column.name.size() + options.suffix.size());
  }
  column_names names{std::string(longest + 1, 'l'), std::string(longest + 1, 'r')};
  names.resize(options.order == join_order::any ? 0 : joins::only_filters(options.how) ? 1 : 2);
  return names;
}

batch_source join_inputs(workspace& space, input left, input right, join_plan plan) {
  std::optional<chunk_reader> rights(std::in_place, space, std::move(right.rows));
  std::optional<spilled_parts> left_parts;
  std::optional<spilled_parts> right_parts;
  const auto start = [&] {
    if (std::optional<batches> all = rights->peek_all(space.capacity))
      return probe(space, std::move(left.rows), std::move(*all), plan);
    const column_names order = order_names(left.schema, right.schema, plan.options);
    chunk_reader lefts(space, std::move(left.rows));
    right_parts.emplace(space, plan.right_on, 0).add(*rights, numbering(*rights, order, 1));
    left_parts.emplace(space, plan.left_on, 0).add(lefts, numbering(lefts, order, 0));
    plan.options.order = join_order::any;
    batch_source rows = join_parts(space, *left_parts, *right_parts, plan, 0);
    return order.empty() ? std::move(rows) : ordered(space, std::move(rows), order, true);
  };
  batch_source rows = start();
  rights.reset();
  co_yield std::ranges::elements_of(std::move(rows));
}

}  // namespace

batch_source join(workspace& space, input left, input right, column_names left_on, column_names right_on,
                  join_options options) {
  const join_kind rows = options.how;
  join_plan plan{std::move(left_on), std::move(right_on), std::move(options), rows};
  return join_inputs(space, std::move(left), std::move(right), std::move(plan));
}

}  // namespace warpkey::detail::streamed
