#pragma once

#include <algorithm>
#include <string>

#include "backend/backend.h"
#include "backend/webgpu/api.h"

namespace overtone::webgpu {

class OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// How a shader holds a real number. In memory, a pair is an ordinary float64.
enum class Precision { kSingle, kNative, kPaired };

inline constexpr const char* kNoRange = "the range for these values, in pairs of float32";

struct Adapter {
  Handle handle = nullptr;
  std::string name;
  bool software = false;
  bool discrete = false;
};
/// The first whose name has OVERTONE_WEBGPU_ADAPTER in it: discrete, else built in, else software.
const Adapter& adapter();

/// Every adapter can bind so many arrays.
inline constexpr Index kMostArrays = 8;
/// A binding starts at a multiple of this.
inline constexpr Index kBindingAlignment = 256;

struct Gpu {
  Handle device = nullptr;
  Handle queue = nullptr;
  AdapterLimits limits{};
  bool has_float64 = false;
  bool has_int64 = false;
  bool has_timestamps = false;

  // The test of the adapter sets these.
  std::optional<Precision> wide;
  /// Whether exp and log are sound.
  bool has_functions = true;
  bool has_sound_int64 = true;

  /// Throws Lacking if the type has none.
  Precision precision_of(ElementType type) const;
};
/// Starts the device, on the first call.
Gpu& gpu();

// The adapter's limits, or lower ones from the environment.
Index most_bound_bytes();
Index largest_buffer_bytes();
Index most_workgroups();
Index allowed_memory();

/// Throws what the library has reported to this thread since it last asked, or the device's loss.
void check(std::string_view attempt);

}  // namespace overtone::webgpu
