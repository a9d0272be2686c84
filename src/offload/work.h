#pragma once

#include <array>
#include <optional>

#include "overtone/context.h"

namespace overtone {

/// For each of kWorkTypes.
using ByWidth = std::array<double, 4>;

/// Work that is one pass over arrays.
struct Pass {
  /// Elements times steps, each weighed against an addition of its width on that device.
  ByWidth cpu_steps{};
  ByWidth gpu_steps{};
  /// Into how many parts each device cuts it.
  double cpu_tasks = 1;
  double gpu_chunks = 1;
  /// Unweighted.
  double operations = 0;
};

/// A pass that the CPU must make before its part, and that a GPU has within its own.
struct Preparing {
  /// Bytes.
  double read = 0;
  double written = 0;
  /// In float64 additions.
  double steps = 0;
};

/// What a kernel call needs.
struct Work {
  const char* kernel;
  /// In the float64 multiply-adds that the device could do at its peak rate in the same time.
  double cpu_operations = 0;
  double gpu_operations = 0;
  /// Bytes read and written in the GPU's own memory.
  double gpu_traffic = 0;
  /// Bytes to a GPU, and back.
  double sent = 0;
  double returned = 0;
  double launches = 1;
  /// Besides cpu_operations, those that one thread does alone in each call.
  double serial_operations = 0;
  /// Whether a GPU needs cuBLAS or cuSOLVER, which are slow to start.
  bool needs_libraries = false;
  bool factorises = false;
  /// How many calls like this one will share the cost of starting a device.
  Index repeats = 1;
  /// In how many calls the work comes, one after another. Each has all the launches.
  Index calls = 1;
  /// The least that a GPU must hold at once.
  double held_bytes = 0;
  /// Bytes that are on the GPU, or must end there. The CPU would have to move them.
  double resident_read = 0;
  double resident_written = 0;
  /// That GPU, if there are any.
  Device home = Device::kAuto;
  /// Whether it needs no float64. Its operations are then in float32.
  bool float32 = false;
  /// In place of the operations and launches.
  std::optional<Pass> pass;
  Preparing preparing;

  double operations() const {
    return pass ? pass->operations : cpu_operations + serial_operations + preparing.steps;
  }
};

}  // namespace overtone
