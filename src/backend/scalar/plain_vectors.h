#pragma once

#include <cmath>
#include <numeric>

#include "overtone/matrix.h"

namespace overtone::scalar {

inline double dot(Span a, Span b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

/// y += factor * x
inline void add(double factor, Span x, double* y) {
  for (std::size_t i = 0; i < x.size(); ++i) y[i] += factor * x[i];
}

/// Scales to unit length. False if there is nothing to scale.
inline bool normalise(Vector& v) {
  const double length = std::sqrt(dot(v, v));
  if (!(length > 0)) return false;
  for (double& value : v) value /= length;
  return true;
}

}  // namespace overtone::scalar
