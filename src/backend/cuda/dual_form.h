#pragma once

#include "backend/cuda/job_group.h"

namespace overtone::cuda {

/// What the Dual form reads. Its vectors run over all rows, with zeros up to `length`.
class DualOperands {
 public:
  DualOperands(Queue& queue, const ResidentProblem& problem);

  /// Fits and tests a group's jobs, in one launch.
  void run(JobGroup& group) const;

 private:
  const ResidentProblem& problem_;
  Index length_;
  /// p x length: x, transposed.
  Buffer<double> columns_;
  /// splits x length: each row's weight in training.
  Buffer<double> weights_;
};

}  // namespace overtone::cuda
