#include "core/memory_budget.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "core/control_groups.h"
#include "overtone/error.h"

namespace overtone {
namespace {

std::string size_in_words(double bytes) {
  return bytes < 1e9 ? text(std::ceil(bytes / 1e6), " MB")
                     : text(std::ceil(bytes / 1e8) / 10, " GB");
}

}  // namespace

double cgroup_memory_limit(const std::filesystem::path& membership,
                           const std::filesystem::path& mount) {
  double least = INFINITY;
  for (const auto& group : control_groups(membership, mount)) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (double bytes = 0; std::ifstream(group / name) >> bytes) least = std::min(least, bytes);
    }
  }
  return least;
}

double memory_budget() {
  static const double fixed = std::min(
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)),
      cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
  const char* variable = std::getenv("OVERTONE_MEMORY_MB");
  const double asked = variable == nullptr ? 0 : 1e6 * std::strtod(variable, nullptr);
  return asked > 0 ? std::min(asked, fixed) : fixed;
}

void require_memory(double values, std::string_view what, std::string_view remedy) {
  const double budget = memory_budget();
  if (8 * values <= budget) return;
  refuse(what, " would need ", size_in_words(8 * values), " of memory, but there is only ",
         size_in_words(budget), remedy.empty() ? "" : "; ", remedy);
}

}  // namespace overtone
