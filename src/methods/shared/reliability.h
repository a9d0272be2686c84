#pragma once

#include <cmath>

#include "backend/fit_layout.h"
#include "core/real.h"

namespace overtone {

/// How steady each coefficient is over many fits, which may come a block at a time.
class Reliability {
 public:
  explicit Reliability(Index columns) : mean_(columns, 0.0), squares_(columns, 0.0) {}

  /// A row for each fit.
  Reliability& add(MatrixView coefficients) {
    for (Index i = 0; i < coefficients.rows; ++i) {
      const double share = 1 / real(++fits_);
      for (Index j = 0; j < coefficients.cols; ++j) {
        const double step = coefficients[i][j] - mean_[j];
        mean_[j] += share * step;
        squares_[j] += (1 - share) * step * step;
      }
    }
    return *this;
  }

  /// The size of the mean, over the standard deviation.
  Vector values() const {
    Vector out(mean_.size(), 0.0);
    for (std::size_t j = 0; j < out.size(); ++j) {
      const double size = std::abs(mean_[j]);
      const double spread = std::fmax(std::sqrt(squares_[j] / real(fits_ - 1)), kRoundoff * size);
      if (spread > 0) out[j] = size / spread;
    }
    return out;
  }

 private:
  Index fits_ = 0;
  Vector mean_;
  Vector squares_;
};

}  // namespace overtone
