#pragma once

#include "backend/backend.h"
#include "offload/machine_costs.h"

namespace overtone {

/// Times small pieces of work on the context's threads, and on the GPU if the report has one.
MachineCosts measure_costs(const Context& context, Device gpu);

}  // namespace overtone
