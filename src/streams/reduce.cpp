#include "streams/reduce.hpp"

#include "streams/operators.hpp"
#include "streams/spilled_parts.hpp"

namespace warpkey::detail::streamed {
namespace {

batch_source finish_parts(workspace& space, const spilled_parts& parts, const reduction& plan, int depth);

/// Makes room among the states. False if they have to spill.
bool compact(workspace& space, batches& held, const step& merge) {
  if (extent_of(held).is_within(space.capacity)) return true;
  std::optional<batch> merged = merge ? pending_step(space, held).attempt(merge) : std::nullopt;
  if (!merged) return false;
  held = {std::move(*merged)};
  // Or they would be merged again after each chunk.
  return extent_of(held).is_within(space.capacity.divided_by(2));
}

batch_source reduce_rest(workspace& space, chunk_reader& reader, step update, const reduction& plan, int depth) {
  batches held;
  bool fits = true;
  while (std::optional<batch> states = fits ? reader.next(update) : std::nullopt) {
    held.push_back(std::move(*states));
    fits = compact(space, held, plan.merge);
  }
  if (std::optional<batch> result = fits ? pending_step(space, held).attempt(plan.finish) : std::nullopt) {
    held.clear();
    co_yield std::move(*result);
    co_return;
  }

  spilled_parts parts(space, plan.keys, depth);
  for (batch& states : held) states = space.stash(states);
  chunk_reader earlier(space, source_of(std::move(held)));
  parts.add(earlier);
  parts.add(reader, update);
  co_yield std::ranges::elements_of(finish_parts(space, parts, plan, depth));
}

batch_source finish_parts(workspace& space, const spilled_parts& parts, const reduction& plan, int depth) {
  const std::vector<spilled_parts::range> pieces = parts.pieces();
  const auto piece_at = [&](std::size_t at) { return std::make_unique<pending_step>(space, parts.read(pieces[at])); };
  const auto fits = [&](std::size_t at) {
    return at < pieces.size() && parts.size(pieces[at]).is_within(space.capacity);
  };
  std::unique_ptr<pending_step> ahead;
  const step finish_and_read_on = [&](context& ctx, const table_view& states) {
    if (ahead) ahead->start_upload();
    return plan.finish(ctx, states);
  };
  const step keep_or_merge = [&](context& ctx, const table_view& states) {
    return plan.merge ? plan.merge(ctx, states)
                      : copier(ctx.backend(), ctx.backend())(std::vector<table_view>(1, states));
  };

  for (std::size_t at = 0; at < pieces.size(); ++at) {
    const std::unique_ptr<pending_step> piece = ahead ? std::move(ahead) : piece_at(at);
    if (fits(at) && fits(at + 1)) ahead = piece_at(at + 1);
    std::optional<batch> result = fits(at) ? piece->attempt(finish_and_read_on) : std::nullopt;
    if (!result) ahead.reset();
    // Then most rows have one key, and no hash will split them.
    if (!result && parts.size(pieces[at]).rows >= parts.rows() - (parts.rows() / 8))
      result = space.run_in_files(piece->parts(), plan.finish);
    if (result) {
      co_yield std::move(*result);
      continue;
    }
    chunk_reader reader(space, source_of(piece->parts()));
    co_yield std::ranges::elements_of(reduce_rest(space, reader, keep_or_merge, plan, depth + 1));
  }
}

}  // namespace

batch_source reduce(workspace& space, batch_source rows, reduction plan) {
  chunk_reader reader(space, std::move(rows));
  if (std::optional<batches> all = reader.peek_all(space.chunk)) {
    if (std::optional<batch> result = pending_step(space, std::move(*all)).attempt(plan.whole)) {
      co_yield std::move(*result);
      co_return;
    }
  }
  const step update = [&](context& ctx, const table_view& chunk) { return plan.update(ctx, chunk, reader.position()); };
  batch_source results = reduce_rest(space, reader, update, plan, 0);
  if (!plan.order.empty()) results = ordered(space, std::move(results), plan.order, plan.drops_order);
  co_yield std::ranges::elements_of(std::move(results));
}

}  // namespace warpkey::detail::streamed
