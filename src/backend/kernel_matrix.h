#pragma once

#include <cmath>

#include "backend/fit_layout.h"

namespace overtone {

/// exp(-gamma |x - z|^2), or (gamma x'z + offset)^degree.
struct KernelFunction {
  bool gaussian = true;
  double gamma = 1;
  double offset = 0;
  int degree = 1;

  /// From x'z and x'x + z'z. For the Gaussian kernel, its logarithm.
  OVERTONE_INLINE double inner(double product, double squares) const {
    if (gaussian) return -gamma * fmax(squares - 2 * product, 0.0);
    double power = 1;
    for (int k = 0; k < degree; ++k) power *= gamma * product + offset;
    return power;
  }
  OVERTONE_INLINE double operator()(double product, double squares) const {
    return gaussian ? exp(inner(product, squares)) : inner(product, squares);
  }
};

/// The kernel's values between all the rows of a matrix, which stay on the device that made them.
class KernelMatrix {
 public:
  virtual ~KernelMatrix() = default;
  virtual Vector times(Span v) = 0;
  /// The x of (K + ridge I) x = b. Refuses a sum that is not positive definite. It uses K up.
  virtual Vector solve(double ridge, Span b) = 0;
};

}  // namespace overtone
