#include "ops/grouping.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "core/type_info.hpp"
#include "ops/build.hpp"
#include "ops/copier.hpp"
#include "ops/dictionary.hpp"
#include "ops/nested.hpp"
#include "ops/validate.hpp"
#include "warpkey/error.hpp"

namespace warpkey::detail {
namespace {

/// The largest range of keys for which an array beats a hash table.
i64 largest_domain(const backend& device, const state_program& program, const group_estimate& estimate) {
  constexpr i64 emptiest = 16;
  constexpr i64 most = 1 << 26;
  const i64 fitting = std::min(most, device.cache_bytes() * 8 / ((64 * program.word_count) + 1));
  return device.overrides.first_strategy == strategy::direct ? fitting : std::min(fitting, emptiest * estimate.groups);
}

/// Trims the states along with the keys, since a launch for each would take longer than the copying.
groups compacted(backend& device, const groups& roomy, u32 word_bytes) {
  groups exact{.count = roomy.count, .keys = device.allocate(roomy.count * word_bytes)};
  copy_groups task{roomy.keys.data<u32>(), exact.keys.data<u32>(), word_bytes / 4};
  for (const buffer& words : roomy.words) {
    task.words[task.word_count] = words.data<u64>();
    task.target_words[task.word_count++] = exact.words.emplace_back(device.allocate<u64>(roomy.count)).data<u64>();
  }
  device.run(task, roomy.count);
  return exact;
}

buffer concatenate_word(backend& device, std::vector<groups>& chunks, int word, i64 total) {
  buffer whole = device.allocate<u64>(total);
  u64* next = whole.data<u64>();
  for (groups& chunk : chunks) {
    device.copy(next, chunk.words[word].data(), chunk.count * sizeof(u64));
    chunk.words[word] = {};
    next += chunk.count;
  }
  return whole;
}

}  // namespace

key_columns::key_columns(backend& device, const table_view& keys) : original_(keys) {
  for (const auto& [name, values] : keys.columns()) {
    column_view stored = values;
    if (values.dictionary) {
      stored.dictionary = nullptr;
      if (auto recoded = canonical_codes(device, values)) stored = recoded_.emplace_back(std::move(*recoded));
    }
    if (is_nested(values.type)) stored = recoded_.emplace_back(encode_nested(device, name, values));
    comparable_.push_back(std::move(stored));
  }
}

bool key_columns::is_decodable() const {
  return std::ranges::all_of(comparable_, [](const column_view& values) {
    return kind_of(values.type) != value_kind::bytes && byte_width(values.type) <= 8;
  });
}

bool key_columns::has_floats() const {
  return std::ranges::any_of(original_.columns(), [](const named_view& key) {
    return kind_of(value_type(key.values)) == value_kind::floating;
  });
}

grouping::grouping(backend& device, const key_columns& keys, const state_program& program, group_identity wanted)
    : device_(device), keys_(&keys) {
  device.report = {};
  const i64 rows = keys.original().rows();
  if (rows == 0) {
    groups_.words.resize(program.word_count);
  } else if (rows > device.overrides.chunk_rows) {
    aggregate_in_chunks(program, wanted);
  } else {
    aggregate(keys, program, wanted);
  }
}

void grouping::aggregate(const key_columns& keys, const state_program& program, group_identity wanted) {
  if (wanted == group_identity::key && !keys.is_decodable()) wanted = group_identity::row;
  const i64 rows = keys.original().rows();
  const tuning& overrides = device_.overrides;
  std::vector<column_ref> refs;
  for (const column_view& values : keys.comparable()) refs.push_back(ref_of(values));
  const std::vector<column_ref> parts = split_into_parts(refs);

  const key_plan safe_plan = plan_from_types(parts, overrides.narrowest_key);
  plan_ = safe_plan;
  const i64 bound = plan_.domain != 0 ? std::min<i64>(rows, plan_.domain) : rows;
  group_estimate estimate{.groups = bound, .most = bound};
  const i64 group_bytes = (plan_.width == key_width::wide ? 8 : plan_.word_bytes()) + (8 * program.word_count);
  const i64 to_sample = overrides.sample_rows.value_or(
      overrides.first_strategy == strategy::automatic ? device_.rows_to_sample(rows, group_bytes) : rows);
  if (to_sample > 0) {
    const sample_rows picks = sample_rows::of(rows, to_sample);
    const key_sample sample = device_.sample(parts, picks);
    estimate = estimate_groups(sample.frequencies, picks);
    plan_ = plan_from_sample(parts, sample, overrides.narrowest_key, largest_domain(device_, program, estimate));
  }
  if (overrides.estimated_groups) {
    estimate.groups = estimate.most = std::clamp<i64>(*overrides.estimated_groups, 1, rows);
    estimate.is_sampled = true;
  }
  device_.report.estimated_groups = estimate.is_sampled ? estimate.groups : -1;

  // Each plan is more general than the last, and a wide one holds every key.
  for (;;) {
    const bool is_wide = plan_.width == key_width::wide;
    state_program extended = program;
    const bool needs_row_state = wanted == group_identity::row && !is_wide;
    row_word_ = needs_row_state ? extended.add(state_op::minimum, column_ref::row_numbers()) : -1;
    const stored_wide_key wide(device_, is_wide ? parts : std::span<const column_ref>());
    device_.report.width = plan_.width;
    const bool wants_keys = wanted != group_identity::none && !needs_row_state;
    if (auto result = device_.aggregate({rows, plan_, is_wide ? &wide.key : nullptr, extended, estimate, wants_keys})) {
      groups_ = std::move(*result);
      return;
    }
    ++device_.report.retries;
    plan_ = plan_.is_guess ? safe_plan : key_plan{};
  }
}

void grouping::aggregate_in_chunks(state_program program, group_identity wanted) {
  const i64 rows = keys_->original().rows();
  const i64 chunk_rows = device_.overrides.chunk_rows;
  std::vector<named_view> comparable;
  bool needs_rows = wanted == group_identity::row || (wanted == group_identity::key && !keys_->is_decodable());
  for (const auto& [name, values] : keys_->original().columns()) {
    needs_rows |= wanted == group_identity::key && values.dictionary;
    comparable.push_back({name, keys_->comparable()[comparable.size()]});
  }
  const int row_word = needs_rows ? program.add(state_op::minimum, column_ref::row_numbers()) : -1;

  const table_view whole(std::move(comparable));
  std::vector<groups> chunks;
  std::vector<table> chunk_keys;
  i64 total = 0;
  for (i64 first = 0; first < rows; first += chunk_rows) {
    const table_view slice = whole.slice(first, std::min(chunk_rows, rows - first));
    const key_columns keys(device_, slice);
    grouping chunk(device_, keys, program.from_row(first), group_identity::key);
    // A state counts rows from the start of the whole.
    chunk_keys.push_back(chunk.row_word_ >= 0 ? gather(device_, whole, chunk.rows()) : chunk.take_keys());
    for (buffer& word : chunk.words()) word = trimmed(device_, std::move(word), chunk.count() * sizeof(u64));
    total += chunk.count();
    if (total > INT32_MAX) {
      throw limit_error("an input of " + std::to_string(rows) +
                        " rows is aggregated in chunks, whose groups together " + "may not pass 2^31 - 1");
    }
    chunks.push_back(std::move(chunk.groups_));
  }

  std::vector<buffer> partial;
  for (int word = 0; word < program.word_count; ++word) {
    partial.push_back(concatenate_word(device_, chunks, word, total));
    program.operands[word] = column_ref::array(partial.back().data(), 8);
  }
  program.operand_count = program.word_count;
  for (state& s : std::span(program.states, program.state_count)) s.operand = s.first_word;
  program.merged = low_bits(program.word_count);
  chunk_keys_ = copier(device_, device_)(std::vector<table_view>(chunk_keys.begin(), chunk_keys.end()));
  chunk_keys.clear();
  const key_columns& merged = merged_keys_.emplace(device_, chunk_keys_.view());
  aggregate(merged, program, needs_rows ? group_identity::none : wanted);
  if (needs_rows) {
    row_word_ = row_word;
  } else {
    keys_ = &merged;
  }
}

row_list grouping::rows() const {
  return row_word_ >= 0 ? row_list::of_words(groups_.words[row_word_], count())
                        : row_list::of_words(groups_.keys, count(), 4);
}

table grouping::take_keys() {
  if (row_word_ >= 0 || plan_.width == key_width::wide) return gather(device_, keys_->original(), rows());
  std::vector<named_column> columns;
  for (const auto& [name, values] : keys_->original().columns()) {
    columns.push_back({name, decode_key(values, plan_.packed.fields[columns.size()])});
  }
  return table(std::move(columns));
}

column grouping::decode_key(const column_view& original, const key_field& field) {
  column_buffers result;
  const field_array codes{groups_.keys.data(), plan_.word_bytes(), field.place};
  if (plan_.packed.is_plain) {
    if (is_wasteful(groups_.keys, count() * plan_.word_bytes()))
      groups_ = compacted(device_, groups_, plan_.word_bytes());
    result.data = std::move(groups_.keys);
  } else {
    result.data = decode(device_, codes, count(), original.type, field.bias);
  }
  if (field.column.validity != nullptr) {
    const field_array null_bit{codes.words, codes.word_bytes, {field.place.shift + 64, 1}};
    const auto is_valid = field.place.bits > 64 ? test_codes::equal_to(null_bit, 0) : test_codes{codes, 0, field.limit};
    result.validity = make_bitmap(device_, is_valid, count());
  }
  if (original.dictionary) result.dictionary = copy_dictionary(device_, original);
  return {original.type, count(), device_.location, std::move(result)};
}

}  // namespace warpkey::detail
