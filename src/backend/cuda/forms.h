#pragma once

#include "backend/cuda/resident_problem.h"

namespace overtone::cuda {

/// Turns the directions of a chunk's fits into their products, X'X r.
class Products {
 public:
  virtual ~Products() = default;
  virtual void multiply(Queue& queue) const = 0;
};

/// The runs of a chunk, on the host and on the GPU.
struct FitRuns {
  std::vector<FitRun> list;
  Buffer<FitRun> device;
};

/// The Data form also fills in its own members of the chunk, which must outlive the result.
std::unique_ptr<Products> make_products(Queue& queue, ResidentProblem& problem, Form form,
                                        const FitRuns& runs, FitChunk& chunk);

/// At most how many values of memory the form needs for each fit.
Index values_per_fit(const ResidentProblem& problem, Form form);

}  // namespace overtone::cuda
