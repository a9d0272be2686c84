#pragma once

#include <functional>
#include <limits>

#include "backend/blas_call.h"

namespace overtone {

/// The most that one piece of a call may have.
struct BlasLimits {
  /// From the lowest address of any array to its highest, in elements.
  Index span;
  double multiply_adds = std::numeric_limits<double>::infinity();
  /// Of a triangle that is solved, or multiplied by a matrix.
  Index order = std::numeric_limits<Index>::max();
};

/// Halves a call until its pieces keep the limits, and runs them in an order that gives the whole
/// call's result. `run` returns a reduction's number, and so does this.
double split_blas(const BlasCall& call, const BlasLimits& limits,
                  const std::function<double(const BlasCall&)>& run);

}  // namespace overtone
