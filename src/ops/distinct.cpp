#include "warpkey/distinct.hpp"

#include <utility>

#include "ops/build.hpp"
#include "ops/grouping.hpp"
#include "ops/ordering.hpp"
#include "ops/validate.hpp"
#include "warpkey/error.hpp"

namespace warpkey {
namespace {

using namespace detail;

table_view key_table(const table_view& input, const column_names& on) {
  if (input.columns().empty() && on.empty()) throw invalid_argument("distinct needs a table with at least one column");
  return on.empty() ? input : input.select(on);
}

column kept_rows(backend& device, const key_columns& keys, keep which) {
  const i64 rows = keys.original().rows();
  state_program program;
  if (which == keep::any) {
    const grouping found(device, keys, program, group_identity::row);
    const column_ref picked = found.rows().indices;
    const data_type type = index_type(device, rows);
    return make_column(device, type, found.count(),
                       resize_words(device, {picked.data, picked.width}, found.count(), byte_width(type)));
  }
  const int row_word =
      program.add(which == keep::last ? state_op::maximum : state_op::minimum, column_ref::row_numbers());
  const int size_word = which == keep::none ? program.add_row_count() : -1;
  grouping found(device, keys, program, group_identity::none);
  const u64* picked = found.words()[row_word].data<u64>();
  if (which != keep::none) return order_by_row(device, picked, found.count(), rows, listing::rows);

  const auto is_single = test_codes::equal_to({found.words()[size_word].data()}, 1);
  const column singles = marked_rows(device, make_bitmap(device, is_single, found.count()), found.count());
  const column single_rows = gather(device, {type_id::uint64, found.count(), picked}, row_list::of(singles));
  return order_by_row(device, single_rows.buffers().data.data<u64>(), singles.size(), rows, listing::rows);
}

}  // namespace

table distinct(context& ctx, const table_view& input, const column_names& on, keep which) {
  backend& device = ctx.backend();
  const table_view key_view = key_table(input, on);
  validate(device, input);
  if (which == keep::any && key_view.columns().size() == input.columns().size()) {
    const key_columns keys(device, input);
    // Decoded floats would lose the sign of a zero and the payload of a NaN.
    const group_identity identity = keys.has_floats() ? group_identity::row : group_identity::key;
    return grouping(device, keys, {}, identity).take_keys();
  }
  return gather(device, input, row_list::of(kept_rows(device, key_columns(device, key_view), which)));
}

column distinct_indices(context& ctx, const table_view& input, const column_names& on, keep which) {
  backend& device = ctx.backend();
  const table_view key_view = key_table(input, on);
  validate(device, key_view);
  return kept_rows(device, key_columns(device, key_view), which);
}

std::int64_t distinct_count(context& ctx, const table_view& input, const column_names& on) {
  backend& device = ctx.backend();
  const table_view key_view = key_table(input, on);
  validate(device, key_view);
  return grouping(device, key_columns(device, key_view), {}, group_identity::none).count();
}

}  // namespace warpkey
