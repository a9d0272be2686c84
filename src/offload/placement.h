#pragma once

#include <chrono>
#include <functional>

#include "backend/backend.h"

namespace overtone {

/// What a kernel call needs. Operations are multiply-adds at the device's peak rate.
struct Work {
  const char* kernel;
  double cpu_operations = 0;
  double gpu_operations = 0;
  /// Moved to and from a GPU.
  double bytes = 0;
  double launches = 1;
  /// Whether the CPU does it on one thread.
  bool serial = false;
  /// How many calls like this one will share the cost of starting a device.
  Index repeats = 1;
  /// In how many calls the work comes, one after another. Each has all the launches.
  Index calls = 1;
  /// What a GPU holds besides what is moved.
  double held_bytes = 0;
};

struct Placement {
  Backend* backend = nullptr;
  Device device = Device::kCpu;
  std::string reason;
};

/// The device that the context names, or else the one predicted to finish first.
Placement place(const Context& context, const Work& work);

/// Runs `action` and tells the context's observer, if it is tracing.
void run_traced(const Context& context, const Placement& placement, const Work& work,
                const std::function<std::string()>& detail, const std::function<void()>& action);

}  // namespace overtone
