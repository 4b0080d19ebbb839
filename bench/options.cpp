#include "options.hpp"

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iostream>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "warpkey/device.hpp"
#include "warpkey/tuning.hpp"

namespace warpkey::bench {
namespace {

/// `--name=value`, the form of Google Benchmark's own flags.
class flag {
 public:
  explicit flag(std::string_view text) : text_(text) {}

  [[nodiscard]] bool is(std::string_view name) const { return text_.substr(0, text_.find('=')) == name; }

  /// Counts may be written as 1e6.
  template <class T>
  [[nodiscard]] T number(double lowest, double highest) const {
    const std::string_view digits = value();
    double parsed = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), parsed);
    const bool in_range = parsed >= lowest && parsed <= highest;
    if (error != std::errc() || end != digits.data() + digits.size() || !in_range) reject("not a number in range");
    return static_cast<T>(parsed);
  }

  template <class T>
  [[nodiscard]] T one_of(std::initializer_list<T> choices) const {
    for (const T choice : choices) {
      if (to_string(choice) == value()) return choice;
    }
    reject("not one of the choices");
  }

  [[nodiscard]] std::string_view value() const {
    if (!text_.contains('=')) reject("needs =VALUE");
    return text_.substr(text_.find('=') + 1);
  }

  [[noreturn]] void reject(const char* reason) const {
    throw std::invalid_argument(std::string(text_) + ": " + reason + " (see --help)");
  }

 private:
  std::string_view text_;
};

device parse_device(const flag& given) {
  if (given.value() == "cpu") return device::cpu();
  if (given.value() != "cuda") given.reject("neither cpu nor cuda");
  return device::cuda();
}

}  // namespace

void print_usage() {
  std::cout << R"(Times Warpkey's operators, checks every result and prints a Markdown table.
Exits with 1 if a case fails, and with 2 if none could run.

  --benchmark_filter=REGEX  run the cases that match, or with -REGEX those that do not; a name ends in "/"
  --benchmark_list_tests    print the names and stop
  --benchmark_out=FILE      also write JSON
  --device=cpu|cuda         default: cuda if there is a GPU
  --scale=FACTOR            multiply every row count, by at most 1
  --runs=COUNT              timed calls per case, after two untimed ones; default: 9, or 101 and up for small inputs
  --strategy=NAME           try direct, local, global or partitioned first
  --local_memory=BYTES      lower the shared memory per block, or the cache assumed per CPU thread
  --estimate=GROUPS         replace the estimate of the number of groups
)";
}

options parse_options(int argc, char** argv) {
  constexpr double huge = 1e18;
  options parsed;
  parsed.where = cuda_device_count() > 0 ? device::cuda() : device::cpu();
  for (const char* argument : std::span(argv, argc).subspan(1)) {
    const flag given(argument);
    if (given.is("--device")) {
      parsed.where = parse_device(given);
    } else if (given.is("--scale")) {
      parsed.scale = given.number<double>(std::numeric_limits<double>::min(), 1);
    } else if (given.is("--runs")) {
      parsed.runs = given.number<int>(1, 1e6);
    } else if (given.is("--strategy")) {
      using enum strategy;
      parsed.overrides.first_strategy = given.one_of({automatic, direct, local, global, partitioned});
    } else if (given.is("--local_memory")) {
      parsed.overrides.local_memory_bytes = given.number<std::size_t>(1, huge);
    } else if (given.is("--estimate")) {
      parsed.overrides.estimated_groups = given.number<std::int64_t>(0, huge);
    } else {
      given.reject("unknown flag");
    }
  }
  return parsed;
}

}  // namespace warpkey::bench
