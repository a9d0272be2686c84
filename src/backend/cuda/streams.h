#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "backend/cuda/device.h"

namespace overtone::cuda {

/// A stream, and the small blocks of memory that were freed on it. The driver takes longer to make
/// either than to run a small kernel, so neither is given back. Any thread may use it.
class Stream {
 public:
  /// One that no queue has.
  static Stream& take();
  void put_back();

  cudaStream_t handle() const { return handle_; }
  /// Both are in the stream's order. Null means that the GPU is full.
  void* allocate(Index bytes);
  void release(void* memory, Index bytes);

 private:
  /// Powers of two, up to a megabyte.
  static constexpr int kSizes = 21;

  cudaStream_t handle_ = nullptr;
  std::mutex mutex_;
  std::array<std::vector<void*>, kSizes> spare_;
  Index spare_bytes_ = 0;
};

}  // namespace overtone::cuda
