#pragma once

#include <functional>

#include "backend/cuda/queue.h"
#include "backend/pls_problem.h"

namespace overtone::cuda {

/// Consecutive rows of X on the GPU: less the origin, and zero from their width up to their stride.
struct Slab {
  Index number;
  Index first_row;
  MatrixView x;
};

/// X as slabs. If it fits, it is one slab that stays on the GPU. Otherwise each pass sends them
/// all.
class Slabs {
 public:
  /// `origin` is on the GPU.
  Slabs(Queue& queue, const PlsProblem& problem, const double* origin);

  /// Its data are null unless X stays.
  MatrixView whole() const;
  bool streamed() const { return resident_.size() == 0; }
  /// Of every slab but the last.
  Index height() const { return height_; }
  Index count() const;
  /// A slab lasts for the work that its visit puts on this queue.
  void each(Queue& queue, const std::function<void(const Slab&)>& visit) const;

 private:
  Buffer<double> load(Queue& queue, Index first, Index rows) const;

  MatrixView x_;
  RowSource source_;
  const double* origin_;
  Buffer<double> resident_;
  Index height_;
};

}  // namespace overtone::cuda
