#pragma once

#include <functional>

#include "backend/backend.h"
#include "offload/work.h"

namespace overtone {

struct Placement {
  Backend* backend = nullptr;
  Device device = Device::kCpu;
  /// Null if the predictions decided. These then count starting the GPU.
  const char* reason = nullptr;
  double cpu_seconds = 0;
  double gpu_seconds = 0;
  /// Why the work left the GPU, if it did.
  std::string failure;
  /// Or what the GPU lacks for it.
  std::string lack;
};

/// The device that the context names, or else the one predicted to finish first.
Placement place(const Context& context, const Work& work);

/// Runs `action`, and tells the context's observer if it is tracing.
void run_traced(const Context& context, const Placement& placement, const Work& work,
                const std::function<std::string()>& detail, const std::function<void()>& action);

/// Runs `action`. If it fails on a GPU that was not asked for, warns, moves the placement to the
/// CPU and runs it again. It does so without a warning if any GPU lacks a kernel for it.
void run_or_fall_back(const Context& context, Placement& placement,
                      const std::function<void()>& action);

/// Both of those.
void run_placed(const Context& context, Placement& placement, const Work& work,
                const std::function<std::string()>& detail, const std::function<void()>& action);

}  // namespace overtone
