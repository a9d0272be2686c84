#pragma once

#include "backend/band_program.h"
#include "backend/cuda/queue.h"

namespace overtone::cuda {

/// A resident array, or else where a chunk of it lies in the pinned buffer.
struct BandPlace {
  std::byte* resident;
  Index offset;
};

struct BandLaunch {
  // In the GPU's memory.
  const BandInstruction* steps;
  const std::uint64_t* constants;
  /// Of the inputs, and from `first_output` on of the outputs.
  const BandPlace* places;
  int first_output;

  /// The chunk.
  Index first;
  Index count;
  std::byte* staged;
  /// A set for each block.
  BandTotal* totals;
};

/// How a program fills the GPU.
class BandGrid {
 public:
  /// Throws if the program holds more values at once than a processor has room for.
  explicit BandGrid(const BandProgram& program);

  Index blocks_for(Index count) const;
  /// The caller counts it in the traffic.
  void launch(Queue& queue, const BandLaunch& launch, Index blocks) const;

 private:
  const BandProgram& program_;
  /// Whether every work type has 32 bits.
  bool narrow_;
  int warp_bytes_;
  int warps_;
};

}  // namespace overtone::cuda
