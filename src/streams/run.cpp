#include "streams/run.hpp"

#include <algorithm>

#include "joins/build_side.hpp"
#include "ops/build.hpp"
#include "ops/gather.hpp"
#include "ops/ordering.hpp"
#include "ops/validate.hpp"
#include "streams/allocators.hpp"
#include "streams/schema.hpp"

namespace warpkey {
namespace detail {
namespace {

batch_source admitted(workspace& space, table_stream rows, table_view schema) {
  co_yield space.admit(schema, nullptr);
  while (std::optional<shared_table> part = rows.next()) {
    require_types_of(schema, part->view, layouts::any);
    co_yield space.admit(part->view, std::move(part->owner));
  }
}

table schema_on_host(workspace& space, const table_view& schema) {
  backend& source = space.backend_at(space.admit(schema, nullptr).location);
  validate(source, schema);
  return copier(source, context::cpu().backend(), copier::dictionaries::kept)({schema});
}

class running_operator {
 public:
  running_operator(const context& ctx, std::vector<table_stream> streams, const operator_forms& work,
                   bool has_wide_indices)
      : space(ctx), results(start(std::move(streams), work, has_wide_indices)) {}

  workspace space;
  std::vector<table> input_schemas;
  table schema;
  batch_source results;

 private:
  batch_source start(std::vector<table_stream> streams, const operator_forms& work, bool has_wide_indices) {
    std::vector<table_view> views;
    std::vector<streamed::input> inputs;
    for (table_stream& rows : streams) {
      views.push_back(input_schemas.emplace_back(schema_on_host(space, rows.schema())).view());
      inputs.push_back({admitted(space, std::move(rows), views.back()), views.back()});
    }
    // Running it on no rows checks the arguments, and tells the result's types.
    context host = context::cpu();
    host.use_64_bit_indices(has_wide_indices);
    schema = work.in_memory(host, views);
    return work.streamed(space, inputs);
  }
};

/// In slices whose strings 32-bit offsets can reach.
batch_source sliced(workspace& space, batch_source rows) {
  for (const batch& part : rows) {
    const i64 step = rows_within(extent_of(part), space.chunk);
    for (i64 first = 0; first < part.rows(); first += step)
      co_yield part.slice(first, std::min(step, part.rows() - first));
  }
}

/// Host arrays that a result's first batches are written to as they come, which saves copying them again. The pages
/// that they do not reach cost nothing.
class growing_arrays {
 public:
  growing_arrays(backend& host, i64 most_rows) : host_(host), most_rows_(most_rows) {}

  /// False where the batch has anything but arrays without nulls, or there is no room.
  bool try_append(backend& source, const table_view& part) {
    const auto is_plain = [&](column_view values) {
      const column_ref nullable = ref_of(values);
      values.validity = nullptr;
      return is_word_array(values) && count_valid(source, nullable, values.size) == values.size;
    };
    if (part.rows() > most_rows_ - rows_ || !std::ranges::all_of(part.columns(), is_plain, &named_view::values))
      return false;
    if (arrays_.empty() && !try_allocate(part)) return false;
    for (std::size_t at = 0; at < arrays_.size(); ++at) {
      const column_ref values = ref_of(part.columns()[at].values);
      source.download(arrays_[at].values.buffers().data.data() + (rows_ * values.width), values.data,
                      part.rows() * values.width);
    }
    rows_ += part.rows();
    return true;
  }

  [[nodiscard]] i64 rows() const { return rows_; }

  table finish() && {
    for (auto& [name, values] : arrays_) {
      const data_type type = values.type();
      values =
          make_column(host_, type, rows_, trimmed(host_, std::move(values).release().data, rows_ * byte_width(type)));
    }
    return table(std::move(arrays_));
  }

 private:
  bool try_allocate(const table_view& part) {
    i64 row_bytes = 0;
    for (const named_view& own : part.columns()) row_bytes += byte_width(own.values.type);
    // They count in full against the free memory, which may yet have to hold a copy.
    if (most_rows_ * row_bytes > host_.free_bytes() / 4) return false;
    for (const auto& [name, values] : part.columns())
      arrays_.push_back(
          {name, make_column(host_, values.type, 0, host_.allocate(most_rows_ * byte_width(values.type)))});
    return !arrays_.empty();
  }

  backend& host_;
  i64 most_rows_;
  i64 rows_ = 0;
  std::vector<named_column> arrays_;
};

/// Rows past the `likely_rows` are stashed until their size is known.
table collected(workspace& space, batch_cursor rows, const table_view& schema, context& target, i64 likely_rows) {
  context limited = target.clone();
  if (target.location() == device::cpu())
    limited.backend().memory = std::make_shared<limited_allocator>(target.backend().memory, std::nullopt);
  const i64 room = target.backend().memory_bytes();
  batches parts;
  extent total;
  growing_arrays first_rows(limited.backend(), target.location() == device::cpu() ? likely_rows : -1);
  while (const std::optional<batch> part = rows.next()) {
    if (!parts.empty() || !first_rows.try_append(space.backend_at(part->location), part->view))
      parts.push_back(space.stash(*part));
    space.store.backend().memory->release_unused();
    total += extent_of(*part);
    if (total.bytes - (8 * total.rows) > room) {
      throw out_of_memory("the result has at least " + std::to_string(total.rows) + " rows, which cannot fit in the " +
                          std::to_string(room) + " bytes of device " + to_string(target.location()) +
                          "; ask for a stream");
    }
  }
  const bool has_first_rows = first_rows.rows() != 0;
  table whole = std::move(first_rows).finish();
  if (!parts.empty()) {
    if (has_first_rows) parts.insert(parts.begin(), space.adopt(std::move(whole)));
    whole = space.copy(limited.backend(), parts);
  }
  parts.clear();
  return conformed(limited, std::move(whole),
                   copier(context::cpu().backend(), limited.backend(), copier::dictionaries::kept)({schema}));
}

}  // namespace

table_stream run_to_stream(const context& ctx, std::vector<table_stream> inputs, const operator_forms& work) {
  struct state {
    running_operator running;
    context host;
    batch_cursor slices{sliced(running.space, running.space.lightened(std::move(running.results)))};
  };

  const std::shared_ptr<state> own(
      new state{{ctx, std::move(inputs), work, true}, ctx.location() == device::cpu() ? ctx.clone() : context::cpu()});
  const shared_table schema(std::move(own->running.schema));
  return {schema, [own, schema]() -> std::optional<shared_table> {
            const std::optional<batch> part = own->slices.next();
            if (!part) return std::nullopt;
            // A long dictionary in every batch would make the time quadratic.
            const i64 most_entries = std::max<i64>(part->rows(), 4096);
            return conformed(own->host, own->running.space.copy(own->host.backend(), {*part}), schema, most_entries);
          }};
}

table run_to_table(const context& ctx, context& target, const std::vector<table_view>& inputs,
                   const operator_forms& work) {
  std::vector<table_stream> streams;
  streams.reserve(inputs.size());
  for (const table_view& rows : inputs) streams.push_back(stream_of(rows));
  running_operator running(ctx, std::move(streams), work,
                           ctx.backend().wide_indices || inputs.front().rows() > INT32_MAX);
  running.space.rethrow_if_final = [&](const out_of_memory& failure) {
    if (const auto* part = dynamic_cast<const joins::result_too_large*>(&failure))
      joins::require_room(target.backend(), part->rows, part->limit, "at least ");
  };
  table result =
      collected(running.space, batch_cursor(std::move(running.results)), running.schema, target, inputs.front().rows());
  ctx.backend().report = running.space.ctx.last_plan();
  ctx.backend().report.is_streamed = true;
  return result;
}

}  // namespace detail

table collect(context& ctx, table_stream batches) {
  detail::workspace space(ctx);
  const table schema = detail::schema_on_host(space, batches.schema());
  detail::batch_cursor rows(detail::admitted(space, std::move(batches), schema));
  return detail::collected(space, std::move(rows), schema, ctx, -1);
}

}  // namespace warpkey
