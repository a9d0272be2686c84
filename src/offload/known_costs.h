#pragma once

// The constants that this process uses. References to them stay valid.

#include "backend/backend.h"
#include "offload/machine_costs.h"

namespace overtone {

/// Those last measured or cached, or else typical ones. It measures nothing.
const MachineCosts& known_costs();

/// Measures first, if they are not yet known for this GPU and so many threads.
const MachineCosts& costs_for(const Context& context, const PluginReport& cuda);

/// For tests: stands in for the GPU and for what was measured, within a scope.
class PretendedGpu {
 public:
  PretendedGpu(PluginReport report, MachineCosts costs);
  PretendedGpu(const PretendedGpu&) = delete;
  PretendedGpu& operator=(const PretendedGpu&) = delete;
  ~PretendedGpu();

 private:
  PluginReport report_;
  const MachineCosts& before_;
};

}  // namespace overtone
