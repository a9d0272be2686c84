#pragma once

#include <filesystem>

namespace overtone {

/// The tightest CPU quota, in whole cores, on the control groups listed in `membership`
/// (/proc/self/cgroup) and their ancestors under `mount` (/sys/fs/cgroup). Zero if there is none.
int cgroup_cpu_quota(const std::filesystem::path& membership, const std::filesystem::path& mount);

}  // namespace overtone
