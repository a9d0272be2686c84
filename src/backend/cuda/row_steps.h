#pragma once

#include "backend/cuda/queue.h"
#include "backend/row_arithmetic.h"

namespace overtone::cuda {

/// A RowProgram on the GPU.
class RowSteps {
 public:
  RowSteps(Queue& queue, const RowProgram& program);

  /// Both are on the GPU. Results lie `stride` apart, with zeros between them.
  void run(MatrixView rows, double* out, Index stride);
  /// Waits, and throws OddValues if any row so far had one.
  void finish() const;

 private:
  Queue& queue_;
  const RowProgram& program_;
  Buffer<std::byte> memory_;
  RowTables tables_{};
  int* odd_ = nullptr;
};

}  // namespace overtone::cuda
