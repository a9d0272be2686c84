#pragma once

#include <filesystem>

namespace overtone {

/// The tightest quota, in whole cores, of the control groups (see control_groups.h); zero if none.
int cgroup_cpu_quota(const std::filesystem::path& membership, const std::filesystem::path& mount);

}  // namespace overtone
