#pragma once

#include <filesystem>
#include <vector>

namespace overtone {

/// The folders of the control groups listed in `membership` (/proc/self/cgroup) and of their
/// ancestors, under `mount` (/sys/fs/cgroup). A limit in any of them binds the process.
std::vector<std::filesystem::path> control_groups(const std::filesystem::path& membership,
                                                  const std::filesystem::path& mount);

}  // namespace overtone
