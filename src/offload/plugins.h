#pragma once

#include "backend/backend.h"

namespace overtone {

/// Loads the plug-in and starts the device, on the first call.
const PluginReport& open_gpu(Device gpu);
bool gpu_was_opened(Device gpu);
/// Throws a DeviceError that says why, if there is none.
GpuBackend& required_gpu(Device gpu);
/// Its memory, or as much of it as the user allows.
Index usable_gpu_bytes(Device gpu);

/// The GPU that Device::kAuto may use: CUDA, or else WebGPU on real hardware. If there is neither
/// it is CUDA, whose report says why. This starts it.
Device automatic_gpu();
/// The same if that is known, and otherwise CUDA. It starts nothing.
Device likely_gpu();

/// See PretendedGpu. The other kind of GPU is then absent. Null restores the plug-ins.
void replace_gpu(Device gpu, const PluginReport* report);

}  // namespace overtone
