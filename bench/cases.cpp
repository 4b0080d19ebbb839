// The one list of cases.
#include "cases.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "array_cases.hpp"
#include "grouping_cases.hpp"
#include "join_cases.hpp"
#include "sort_cases.hpp"
#include "table_cases.hpp"

namespace warpkey::bench {

std::string short_number(double value) {
  const std::string digits = std::to_string(static_cast<std::int64_t>(value));
  const std::size_t significant = digits.find_last_not_of('0') + 1;
  const std::size_t zeros = digits.size() - significant;
  return zeros < 3 ? digits : digits.substr(0, significant) + "e" + std::to_string(zeros);
}

std::vector<curve_point> curve_points() {
  const auto at = [](int step) { return static_cast<double>(std::llround(std::pow(10, step / 2.0)) | 1); };
  std::vector<curve_point> points;
  for (int step = 0; step <= 16; ++step) points.push_back({"curve/keys/", at(16), at(step)});
  for (int step = 6; step <= 17; ++step) points.push_back({"curve/rows/", at(step), at(step)});
  return points;
}

std::vector<bench_case> all_cases() {
  std::vector<bench_case> cases;
  for (const auto family : {grouping_cases, sort_cases, array_cases, table_cases, join_cases})
    std::ranges::move(family(), std::back_inserter(cases));
  return cases;
}

}  // namespace warpkey::bench
