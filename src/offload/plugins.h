#pragma once

#include "backend/backend.h"

namespace overtone {

/// Loads the plug-in and starts the device, on the first call.
const PluginReport& open_cuda();
bool cuda_was_opened();
/// Throws a DeviceError that says why, if there is none.
GpuBackend& required_cuda();
/// Its memory, or as much of it as the user allows.
Index usable_gpu_bytes();

/// See PretendedGpu. Null restores the plug-in.
void replace_cuda(const PluginReport* report);

}  // namespace overtone
