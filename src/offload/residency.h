#pragma once

#include "overtone/device_array.h"

namespace overtone {

/// Unset, on the host or on the GPU.
DeviceArray allocate_array(const Context& context, Device device, ElementType type, Indices shape);

/// A copy on the host, which the caller must not change. CUDA's kernels that are given float64
/// matrices within it read the original where it lies.
DeviceArray mirror_on_host(const Context& context, const DeviceArray& array);

}  // namespace overtone
