#pragma once

// WebGPU has no pointers. Each buffer is given a range of the host's addresses, with no memory
// behind them, so that arrays on it can be sliced like any others.

#include "backend/webgpu/adapter.h"

namespace overtone::webgpu {

/// Unset, and followed by spare bytes up to a multiple of 32. Throws OutOfMemory.
std::shared_ptr<void> allocate(Index bytes);

struct Place {
  Handle buffer;
  Index offset;
};
/// Refuses a range that is not within one buffer.
Place locate(const void* address, Index bytes);

/// A buffer with no address.
Handle make_buffer(Size usage, Index bytes);

/// A dense array of its own, by rows.
struct Scratch : blas::Array {
  Scratch() = default;
  Scratch(ElementType own_type, Index height, Index width = 1);

  std::shared_ptr<void> memory;
};

}  // namespace overtone::webgpu
