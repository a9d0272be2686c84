#pragma once

#include "overtone/matrix.h"

namespace overtone {

/// A symmetric positive definite banded matrix A, factored once as L D L'.
class BandedSystem {
 public:
  BandedSystem() = default;
  /// bands[i][k] is A[i][i + k], so column 0 is the diagonal; entries beyond A's edge are not read.
  /// Refuses a matrix that is not positive definite to working precision.
  explicit BandedSystem(MatrixView bands);

  Index size() const { return factor_.rows(); }
  /// Replaces the size() values of b by the solution of A x = b.
  void solve(double* b) const;

 private:
  /// Row i holds 1 / D[i], and then column i of L below the diagonal.
  Matrix factor_;
};

}  // namespace overtone
