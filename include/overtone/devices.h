#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "overtone/context.h"

namespace overtone {

struct DeviceInfo {
  /// What `device` takes.
  std::string name;
  bool available = false;
  /// What was found, or why nothing was.
  std::string description;
};

/// Every kind of device. This starts the GPUs that there are.
std::vector<DeviceInfo> devices();

/// The constants from which Device::kAuto predicts times. docs/offload.md explains them.
struct CostModel {
  /// If not, they are typical ones.
  bool measured = false;
  std::filesystem::path cache;
  std::vector<std::pair<std::string, double>> constants;
};

/// Of the CPU and of that GPU, or of the one that Device::kAuto uses.
CostModel cost_model(Device gpu = Device::kAuto);
/// Measures the CPU and the context's GPU afresh, which takes a few seconds, and caches the result.
CostModel measure_devices(const Context& context);

}  // namespace overtone
