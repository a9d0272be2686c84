#pragma once

#include <string>
#include <vector>

namespace overtone {

struct DeviceInfo {
  /// What `device` takes.
  std::string name;
  bool available = false;
  /// What was found, or why nothing was.
  std::string description;
};

/// Every kind of device. This starts CUDA if it can.
std::vector<DeviceInfo> devices();

}  // namespace overtone
