// Linux kills a process that uses too much, where a GPU would refuse the allocation. So the CPU must ask beforehand.
#include <algorithm>
#include <fstream>
#include <string>

#include "core/backend.hpp"

namespace warpkey::detail::cpu {
namespace {

/// The number after `label` in a file, or without a label the file's first word.
std::optional<i64> number_in(const std::string& path, const std::string& label = "") {
  std::ifstream file(path);
  for (std::string word; !label.empty() && file >> word && word != label;) {
  }
  i64 number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

/// The cache of files and the heap's spare blocks do not count as used, since they give way.
i64 left_in_group(const std::string& folder, const char* limit_file, const char* used_label) {
  const std::optional<i64> limit = number_in(folder + limit_file);
  return limit ? *limit -
                     std::max<i64>(number_in(folder + "/memory.stat", used_label).value_or(0) - spare_heap_bytes(), 0)
               : INT64_MAX;
}

}  // namespace

i64 free_host_bytes() {
  i64 left = number_in("/proc/meminfo", "MemAvailable:").value_or(INT64_MAX / 1024) * 1024;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && !line.contains(":memory:")) continue;
    // Each group above ours may have a limit too.
    for (std::string path = line.substr(line.find('/')) + "/"; !path.empty();) {
      path.erase(path.rfind('/'));
      left = std::min(left, is_version_2
                                ? left_in_group("/sys/fs/cgroup" + path, "/memory.max", "anon")
                                : left_in_group("/sys/fs/cgroup/memory" + path, "/memory.limit_in_bytes", "total_rss"));
    }
  }
  return std::max<i64>(left, 0);
}

}  // namespace warpkey::detail::cpu
