#pragma once

#include "backend/backend.h"

namespace overtone {

/// Loads the plug-in and starts the device, on the first call.
const PluginReport& open_cuda();
bool cuda_was_opened();

}  // namespace overtone
