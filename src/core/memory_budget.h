#pragma once

#include <filesystem>
#include <string_view>

namespace overtone {

/// The tightest limit, in bytes, of the control groups (see control_groups.h); infinity if none.
double cgroup_memory_limit(const std::filesystem::path& membership,
                           const std::filesystem::path& mount);

/// The bytes that this process may use: the least of the machine's memory, its container's limit
/// and OVERTONE_MEMORY_MB.
double memory_budget();

/// Refuses work that needs this many float64 values at once, if they exceed the budget. `what`
/// names the work, and `remedy` may say what would make it smaller.
void require_memory(double values, std::string_view what, std::string_view remedy = {});

}  // namespace overtone
