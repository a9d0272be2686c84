#pragma once

#include <filesystem>

#include "offload/machine_costs.h"
#include "overtone/context.h"

namespace overtone {

/// One for each processor, GPU, driver and version of overtone. Finding it starts no GPU.
std::filesystem::path cost_cache_path(Device gpu);

/// Nothing if the file is missing or damaged.
std::optional<MachineCosts> read_costs(const std::filesystem::path& path);
/// Throws FileError.
void write_costs(const std::filesystem::path& path, MachineCosts costs);

}  // namespace overtone
