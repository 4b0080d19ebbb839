#include "tables/condense.hpp"

#include "core/backend.hpp"
#include "keys/key_plan.hpp"
#include "keys/sample.hpp"
#include "ops/array.hpp"
#include "ops/in_memory.hpp"
#include "warpkey/detail/table/steps.hpp"
#include "warpkey/distinct.hpp"
#include "warpkey/error.hpp"
#include "warpkey/group_by.hpp"

namespace warpkey::detail::tables {
namespace {

/// Group-by sums in 64 bits.
struct narrow_sums {
  const u64* sums;
  u32* narrowed;
  bool are_floats;

  WARPKEY_PORTABLE void operator()(i64 row) const {
    narrowed[row] =
        are_floats ? bits_as<u32>(static_cast<float>(bits_as<double>(sums[row]))) : static_cast<u32>(sums[row]);
  }
};

input_array array_of(const elements& items, i64 rows, number_kind kind) {
  return {items.at(0), rows, items.width(), kind == number_kind::other ? number_kind::unsigned_integer : kind};
}

agg aggregate_for(const insertion& job) {
  if (job.rule != on_match::apply) return job.rule == on_match::keep ? agg::first : agg::last;
  if (job.op == operation::plus) return agg::sum;
  return job.op == operation::minimum ? agg::min : agg::max;
}

}  // namespace

i64 estimate_keys(const context& ctx, const key_batch& batch, element_type key) {
  const i64 rows = smaller<i64>(batch.rows, INT32_MAX);
  const column_ref keys = ref_of({batch.keys.at(0), rows, key.width, key.kind});
  const sample_rows picks = sample_rows::of(rows, sample_rows::most);
  return estimate_groups(ctx.backend().sample(split_into_parts({&keys, 1}), picks).frequencies, picks).groups;
}

std::optional<condensed_rows> condense(context& ctx, const insertion& job, element_type key) {
  if (!job.batch.keys.holds_words() || (job.values && !job.values.holds_words()) || job.inserted != nullptr) return {};
  input_array keys = array_of(job.batch.keys, job.batch.rows, key.kind);
  input_array values =
      array_of(job.values, job.batch.rows, job.rule == on_match::apply ? job.kind : number_kind::other);
  condensed_rows shorter{job};
  try {
    if (job.values) {
      shorter.groups = in_memory::group_by(ctx, {{"key", view_of(keys)}, {"value", view_of(values)}}, {"key"},
                                           {{"value", "value", aggregate_for(job)}});
    } else {
      shorter.groups = in_memory::distinct(ctx, {{"key", view_of(keys)}}, {}, keep::any);
    }
  } catch (const overflow_error&) {
    return {};
  }
  const i64 count = shorter.groups.rows();
  keys.data = shorter.groups["key"].buffers().data.data();
  shorter.job.batch = {keys, count};
  shorter.job.is_unordered = true;
  if (!job.values) return shorter;

  values.data = shorter.groups["value"].buffers().data.data();
  if (aggregate_for(job) == agg::sum && values.width == 4) {
    shorter.narrowed = ctx.backend().allocate<u32>(count);
    run_step(ctx, count,
             narrow_sums{static_cast<const u64*>(values.data), shorter.narrowed.data<u32>(),
                         job.kind == number_kind::floating});
    values.data = shorter.narrowed.data();
  }
  shorter.job.values = values;
  return shorter;
}

}  // namespace warpkey::detail::tables
