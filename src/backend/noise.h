#pragma once

// What steps take for rounding error, on every device.

#include "backend/fit_layout.h"

namespace overtone {

/// A smaller divisor counts as zero, since a quotient could then overflow.
inline constexpr double kSmallestDivisor = 1e-200;

/// A sum of squares about the mean, or zero if it is only rounding error.
OVERTONE_INLINE double above_noise(double squares, double count, double mean) {
  return squares > kNoiseFloor * count * mean * mean && squares > 1e-300 ? squares : 0;
}

/// Zero, or rounding error in values of this size, divides nothing.
OVERTONE_INLINE double inverse_or_one(double divisor, double size) {
  const double magnitude = __builtin_fabs(divisor);
  const double noise = __builtin_sqrt(kNoiseFloor) * __builtin_fabs(size);
  return magnitude > noise && magnitude > kSmallestDivisor ? 1 / divisor : 1;
}

}  // namespace overtone
