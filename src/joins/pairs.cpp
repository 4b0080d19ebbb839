#include "joins/pairs.hpp"

#include <utility>

#include "core/trace.hpp"
#include "joins/assemble.hpp"
#include "joins/short_join.hpp"
#include "ops/build.hpp"
#include "ops/validate.hpp"
#include "warpkey/error.hpp"

namespace warpkey {
namespace detail::joins {
namespace {

constexpr result_limit two_indices{8};

void check_keys(backend& device, const table_view& left, const table_view& right, join_kind how) {
  require_kind(how);
  validate(device, left);
  validate(device, right);
  require_comparable(left, right);
}

/// The smaller side is indexed, unless the order needs the left one to probe.
class join_plan {
 public:
  join_plan(context& ctx, const table_view& left, const table_view& right, const join_options& options,
            bool may_reorder)
      : ctx_(ctx),
        how_(options.how),
        builds_left_(2 * left.rows() < right.rows() && (options.order == join_order::any || only_filters(how_))),
        build_(ctx, builds_left_ ? left : right, options.nulls_equal, builds_left_ || !only_filters(how_)),
        found_(build_.find(ctx, builds_left_ ? right : left, may_reorder && options.order == join_order::any)) {
    ctx.backend().report = build_.plan();
    if (found_.order.data() != nullptr) ctx.backend().report.used = strategy::partitioned;
  }

  [[nodiscard]] i64 size() const {
    if (only_filters(how_)) {
      const i64 matched = builds_left_ ? build_rows(true).total() : found_.matched.total();
      return how_ == join_kind::semi ? matched : (builds_left_ ? build_.rows() : found_.rows) - matched;
    }
    return build_.count_pairs(ctx_, found_, keeps_side(!builds_left_)) +
           (keeps_side(builds_left_) ? build_rows(false).total() : 0);
  }

  joined_rows rows(result_limit limit) && {
    backend& device = ctx_.backend();
    if (only_filters(how_)) {
      if (builds_left_) return {rows_of_bitmap(device, build_rows(how_ == join_kind::semi), build_.rows())};
      return {filtered_rows(ctx_, found_, how_)};
    }
    row_numbers unmatched;
    if (keeps_side(builds_left_)) unmatched = rows_of_bitmap(device, build_rows(false), build_.rows());
    row_pairs pairs = build_.pairs(ctx_, std::move(found_), keeps_side(!builds_left_), limit);
    if (unmatched.count != 0) {
      require_room(device, pairs.build.count + unmatched.count, limit);
      pairs = {followed_by(ctx_, pairs.probe, nullptr, unmatched.count),
               followed_by(ctx_, pairs.build, &unmatched, unmatched.count)};
    }
    if (builds_left_) return {std::move(pairs.build), std::move(pairs.probe)};
    return {std::move(pairs.probe), std::move(pairs.build)};
  }

  static row_numbers filtered_rows(const context& ctx, found_leaders& found, join_kind how) {
    backend& device = ctx.backend();
    if (how == join_kind::semi) return rows_of_bitmap(device, found.matched, found.rows, std::move(found.order));
    const counted_bitmap unmatched = unmatched_in(ctx, found);
    return rows_of_bitmap(device, unmatched, found.rows, std::move(found.order));
  }

 private:
  /// Whether that side's rows without a match are in the result.
  [[nodiscard]] bool keeps_side(bool is_left) const {
    return how_ == join_kind::full || how_ == (is_left ? join_kind::left : join_kind::right);
  }

  [[nodiscard]] counted_bitmap build_rows(bool are_matched) const {
    const buffer marks = build_.new_marks(ctx_);
    build_.mark(ctx_, found_, marks);
    return {ctx_.backend(), build_.rows_with_mark(ctx_, marks, are_matched), build_.rows()};
  }

  context& ctx_;
  join_kind how_;
  bool builds_left_;
  build_side build_;
  found_leaders found_;
};

joined_rows find_joined_rows(context& ctx, const table_view& left, const table_view& right, const join_options& options,
                             bool may_reorder, result_limit limit) {
  const bool builds_left = options.how == join_kind::inner && left.rows() < right.rows();
  if (auto pairs = try_short_join(ctx, builds_left ? left : right, builds_left ? right : left, options)) {
    if (builds_left) std::swap(pairs->probe, pairs->build);
    return {std::move(pairs->probe), std::move(pairs->build)};
  }
  return join_plan(ctx, left, right, options, may_reorder).rows(limit);
}

column column_of(const context& ctx, row_numbers rows) {
  backend& device = ctx.backend();
  if (!rows.memory) {
    rows.memory = device.allocate(rows.count * rows.width);
    write_row_numbers(ctx, {rows.memory->data(), rows.width}, rows.count);
  }
  buffer validity = gather_validity(device, {}, list_of(rows));
  return make_column(device, rows.width == 4 ? type_id::int32 : type_id::int64, rows.count, std::move(*rows.memory),
                     std::move(validity));
}

join_pairs columns_of(const context& ctx, joined_rows rows) {
  if (rows.right.count == 0) rows.right.width = rows.left.width;
  return {column_of(ctx, std::move(rows.left)), column_of(ctx, std::move(rows.right))};
}

}  // namespace

void require_kind(join_kind how) {
  if (how > join_kind::anti) throw invalid_argument("'how' is not a kind of join");
}

row_list list_of(const row_numbers& rows) {
  return rows.memory ? row_list::of_words(*rows.memory, rows.count, rows.width, rows.has_gaps)
                     : row_list::all(rows.count);
}

joined_rows join_rows(context& ctx, const table_view& left_keys, const table_view& right_keys,
                      const join_options& options, result_limit limit) {
  // Gathering the columns of reordered rows would cost more than the reordering saves.
  return find_joined_rows(ctx, left_keys, right_keys, options, false, limit);
}

class kept_build_side {
 public:
  kept_build_side(context& ctx, const table_view& right_keys, bool nulls_equal)
      : location(ctx.location()),
        keys(gather(ctx.backend(), right_keys, row_list::all(right_keys.rows()))),
        side(ctx, keys, nulls_equal, true),
        marks(side.new_marks(ctx)) {}

  void require_device(const context& ctx) const {
    if (ctx.location() == location) return;
    throw invalid_argument("the join index is on device " + to_string(location) + ", but the context is on " +
                           to_string(ctx.location()));
  }

  const device location;
  const table keys;
  const build_side side;
  const buffer marks;
};

}  // namespace detail::joins

using namespace detail;
using namespace detail::joins;

join_pairs join_indices(context& ctx, const table_view& left_keys, const table_view& right_keys,
                        const join_options& options) {
  const trace_range range("warpkey::join_indices");
  check_keys(ctx.backend(), left_keys, right_keys, options.how);
  return columns_of(ctx, find_joined_rows(ctx, left_keys, right_keys, options, true, two_indices));
}

std::int64_t join_size(context& ctx, const table_view& left_keys, const table_view& right_keys,
                       const join_options& options) {
  const trace_range range("warpkey::join_size");
  check_keys(ctx.backend(), left_keys, right_keys, options.how);
  return join_plan(ctx, left_keys, right_keys, {options.how, options.nulls_equal}, true).size();
}

join_index::join_index(context& ctx, const table_view& right_keys, bool nulls_equal) {
  check_keys(ctx.backend(), right_keys, right_keys, join_kind::inner);
  side_ = std::make_unique<kept_build_side>(ctx, right_keys, nulls_equal);
  // Probes may come on other streams.
  ctx.wait();
}

join_index::join_index(join_index&& other) noexcept = default;
join_index& join_index::operator=(join_index&& other) noexcept = default;
join_index::~join_index() = default;

join_pairs join_index::probe(context& ctx, const table_view& left_keys, join_kind how) const {
  const trace_range range("warpkey::join_index::probe");
  side_->require_device(ctx);
  if (how == join_kind::right || how == join_kind::full) {
    throw invalid_argument(
        "'how' cannot be right or full for one batch: probe with inner or left, and then add unmatched_rows");
  }
  check_keys(ctx.backend(), left_keys, side_->keys, how);
  found_leaders found = side_->side.find(ctx, left_keys, false);
  side_->side.mark(ctx, found, side_->marks);
  joined_rows rows;
  if (only_filters(how)) {
    rows.left = join_plan::filtered_rows(ctx, found, how);
  } else {
    row_pairs pairs = side_->side.pairs(ctx, std::move(found), how == join_kind::left, two_indices);
    rows = {std::move(pairs.probe), std::move(pairs.build)};
  }
  join_pairs result = columns_of(ctx, std::move(rows));
  // The marks are then complete for every stream, and the index may be freed.
  ctx.wait();
  return result;
}

column join_index::unmatched_rows(context& ctx) const {
  side_->require_device(ctx);
  return marked_rows(ctx.backend(), side_->side.rows_with_mark(ctx, side_->marks, false), side_->side.rows());
}

}  // namespace warpkey
