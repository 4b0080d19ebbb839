#include "warpkey/table.hpp"

#include <algorithm>
#include <utility>

#include "warpkey/error.hpp"

namespace warpkey {
namespace {

template <class Named>
const Named& find_column(const std::vector<Named>& columns, std::string_view name) {
  const auto found = std::ranges::find(columns, name, &Named::name);
  if (found != columns.end()) return *found;
  std::string known;
  for (const Named& entry : columns) known += (known.empty() ? "'" : ", '") + entry.name + "'";
  throw unknown_column("unknown column '" + std::string(name) + "'; the table has " +
                       (known.empty() ? "no columns" : known));
}

}  // namespace

table_view::table_view(std::vector<named_view> columns) : columns_(std::move(columns)) {
  std::vector<std::string_view> sorted;
  sorted.reserve(columns_.size());
  for (const auto& [name, values] : columns_) {
    if (values.size != rows()) {
      throw invalid_argument("column lengths differ: '" + name + "' has " + std::to_string(values.size) +
                             " rows, but '" + columns_.front().name + "' has " + std::to_string(rows()));
    }
    sorted.emplace_back(name);
  }
  std::ranges::sort(sorted);
  if (const auto repeated = std::ranges::adjacent_find(sorted); repeated != sorted.end()) {
    throw invalid_argument("duplicate column name '" + std::string(*repeated) + "'");
  }
}

table_view::table_view(std::initializer_list<named_view> columns) : table_view(std::vector(columns)) {}

column_names table_view::names() const {
  column_names result;
  for (const named_view& entry : columns_) result.push_back(entry.name);
  return result;
}

const column_view& table_view::operator[](std::string_view name) const { return find_column(columns_, name).values; }

table_view table_view::select(const column_names& names) const {
  std::vector<named_view> chosen;
  chosen.reserve(names.size());
  for (const std::string& name : names) chosen.push_back(find_column(columns_, name));
  return table_view(std::move(chosen));
}

table_view table_view::with_column(std::string name, column_view values) const {
  if (!columns_.empty() && values.size != rows()) {
    throw invalid_argument("column lengths differ: '" + name + "' has " + std::to_string(values.size) +
                           " rows, but the table has " + std::to_string(rows()));
  }
  std::vector<named_view> changed = columns_;
  if (const auto found = std::ranges::find(changed, name, &named_view::name); found != changed.end()) {
    found->values = std::move(values);
  } else {
    changed.push_back({std::move(name), std::move(values)});
  }
  return table_view(std::move(changed));
}

table_view table_view::slice(std::int64_t first, std::int64_t rows) const {
  table_view part = *this;
  for (named_view& entry : part.columns_) entry.values = entry.values.slice(first, rows);
  return part;
}

table::table(std::vector<named_column> columns) : columns_(std::move(columns)) {
  std::vector<named_view> views;
  views.reserve(columns_.size());
  for (const auto& [name, values] : columns_) views.push_back({name, values.view()});
  view_ = table_view(std::move(views));
}

const column& table::operator[](std::string_view name) const { return find_column(columns_, name).values; }

std::vector<named_column> table::release() && {
  view_ = {};
  return std::move(columns_);
}

}  // namespace warpkey
