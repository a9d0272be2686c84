#pragma once

#include "backend/band_program.h"
#include "backend/cuda/queue.h"

namespace overtone::cuda {

/// Every pointer here is to the GPU's memory.
struct BandLaunch {
  const BandStep* steps;
  const std::uint64_t* constants;
  /// The inputs, and from `first_output` on the outputs.
  std::byte* const* arrays;
  int first_output;
  Index count;
  /// A set for each block.
  BandTotal* totals;
};

/// How a program fills the GPU.
class BandGrid {
 public:
  /// Throws if the program holds more values at once than a processor has room for.
  explicit BandGrid(const BandProgram& program);

  Index blocks_for(Index count) const;
  void launch(Queue& queue, const BandLaunch& launch) const;

 private:
  const BandProgram& program_;
  int slot_bytes_ = 0;
  int warp_bytes_;
  int warps_;
};

}  // namespace overtone::cuda
