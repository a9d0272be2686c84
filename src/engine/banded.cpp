#include "engine/banded.h"

#include <algorithm>
#include <cmath>

#include "overtone/error.h"

namespace overtone {

BandedSystem::BandedSystem(MatrixView bands) : factor_(bands) {
  for (Index i = 0; i < size(); ++i) {
    double* row = factor_[i];
    const double inverse = 1 / row[0];
    require(inverse > 0 && std::isfinite(inverse),
            "a banded system is not positive definite to working precision, at row ", i);
    const Index reach = std::min(factor_.cols(), size() - i);
    for (Index k = 1; k < reach; ++k) {
      const double multiplier = row[k] * inverse;
      for (Index m = k; m < reach; ++m) factor_[i + k][m - k] -= multiplier * row[m];
      row[k] = multiplier;
    }
    row[0] = inverse;
  }
}

void BandedSystem::solve(double* b) const {
  for (Index i = 0; i < size(); ++i) {
    const Index reach = std::min(factor_.cols(), size() - i);
    for (Index k = 1; k < reach; ++k) b[i + k] -= factor_[i][k] * b[i];
  }
  for (Index i = size() - 1; i >= 0; --i) {
    double value = b[i] * factor_[i][0];
    for (Index k = std::min(factor_.cols(), size() - i) - 1; k > 0; --k) {
      value -= factor_[i][k] * b[i + k];
    }
    b[i] = value;
  }
}

}  // namespace overtone
