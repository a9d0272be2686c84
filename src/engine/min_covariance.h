#pragma once

#include "overtone/context.h"

namespace overtone {

struct RobustCovariance {
  Vector location;
  Matrix covariance;
  /// The inverse of the covariance's lower Cholesky factor.
  Matrix whitening;
  /// The rows of the raw estimate, in ascending order.
  Indices support;
  /// Whether they lie in a subspace. Directions out of it get a tiny variance.
  bool singular = false;
};

/// The reweighted minimum covariance determinant estimate, by FAST-MCD (Rousseeuw and Van Driessen
/// 1999) on the CPU. The columns are centred and have the given positive variances. `size`, the
/// count of rows in the raw estimate, is more than the columns and at least half the rows.
RobustCovariance min_covariance_determinant(const Context& context, MatrixView x, Span variances,
                                            Index size);

}  // namespace overtone
