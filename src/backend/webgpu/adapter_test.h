#pragma once

#include <string>

namespace overtone::webgpu {

/// Tries each precision's arithmetic, sets what gpu() may use, and describes that. Throws a
/// DeviceError if even float32 is wrong.
std::string test_adapter();

}  // namespace overtone::webgpu
