#pragma once

// The constants that this process uses. References to them stay valid.

#include "backend/backend.h"
#include "offload/machine_costs.h"

namespace overtone {

/// Those last measured or cached, or else typical ones. It measures nothing.
const MachineCosts& known_costs(Device gpu);

/// Measures first, if they are not yet known for this GPU and so many threads.
const MachineCosts& costs_for(const Context& context, Device gpu);

/// For tests: stands in for the GPU and for what was measured, within a scope.
class PretendedGpu {
 public:
  PretendedGpu(PluginReport report, MachineCosts costs, Device gpu = Device::kCuda);
  PretendedGpu(const PretendedGpu&) = delete;
  PretendedGpu& operator=(const PretendedGpu&) = delete;
  ~PretendedGpu();

 private:
  Device gpu_;
  PluginReport report_;
  const MachineCosts& before_;
};

}  // namespace overtone
