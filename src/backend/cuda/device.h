#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "overtone/error.h"
#include "overtone/matrix.h"

namespace overtone::cuda {

/// The first GPU that the process can see.
struct Gpu {
  std::string description;
  int major = 0;
  Index processors = 0;
  /// Float64 multiply-adds per second.
  double peak_rate = 0;
  Index memory_bytes = 0;
  Index cache_bytes = 0;
  cudaMemPool_t pool = nullptr;
};

/// Starts CUDA on the first call. Throws a DeviceError that says why, if it cannot be used.
const Gpu& gpu();

/// The one failure after which smaller pieces of work may still succeed.
class OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// Throws unless the status is success. `action` completes "CUDA could not ...".
void check(cudaError_t status, const char* action);

/// Selects our GPU for a scope. Other libraries in the process may have selected another.
class OnOurGpu {
 public:
  OnOurGpu();
  OnOurGpu(const OnOurGpu&) = delete;
  OnOurGpu& operator=(const OnOurGpu&) = delete;
  ~OnOurGpu();

 private:
  int previous_ = 0;
};

}  // namespace overtone::cuda
