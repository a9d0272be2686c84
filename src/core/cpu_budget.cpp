#include "core/cpu_budget.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "core/control_groups.h"
#include "overtone/context.h"
#include "overtone/error.h"

namespace overtone {
namespace {

std::atomic<int> chosen_threads{0};

/// Zero stands for no limit.
int tighter(int a, int b) { return a <= 0 || b <= 0 ? std::max({a, b, 0}) : std::min(a, b); }

int quota_in(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::max(1, static_cast<int>(quota / period)) : 0;
}

int affinity_count() {
#ifdef CPU_COUNT
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

int cgroup_cpu_quota(const std::filesystem::path& membership, const std::filesystem::path& mount) {
  int cores = 0;
  for (const auto& group : control_groups(membership, mount)) {
    cores = tighter(cores, quota_in(group));
  }
  return cores;
}

int default_threads() {
  if (const int chosen = chosen_threads.load(); chosen > 0) return chosen;
  static const int quota = cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
  const char* variable = std::getenv("OMP_NUM_THREADS");
  const auto asked = static_cast<int>(
      variable == nullptr ? 0
                          : std::clamp<long>(std::strtol(variable, nullptr, 10), 0, kMaxThreads));
  return std::clamp(tighter(tighter(asked, quota), affinity_count()), 1, kMaxThreads);
}

void set_default_threads(int threads) {
  require(threads >= 0 && threads <= kMaxThreads, "the thread count must be between 1 and ",
          kMaxThreads, ", or 0 for the automatic choice; got ", threads);
  chosen_threads = threads;
}

}  // namespace overtone
