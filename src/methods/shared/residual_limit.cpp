#include "methods/shared/residual_limit.h"

#include <cmath>

#include "core/statistics.h"

namespace overtone {

double residual_limit(Span discarded, double confidence) {
  // In units of the largest, so that the cubes stay in range.
  const double unit = discarded.front();
  double theta1 = 0;
  double theta2 = 0;
  double theta3 = 0;
  for (const double variance : discarded) {
    const double share = variance / unit;
    theta1 += share;
    theta2 += share * share;
    theta3 += share * share * share;
  }
  const double h = 1 - 2 * theta1 * theta3 / (3 * theta2 * theta2);
  if (h <= 0) {
    return unit * theta2 / theta1 * chi_squared_quantile(confidence, theta1 * theta1 / theta2);
  }
  const double excess = normal_quantile(confidence) * h * std::sqrt(2 * theta2) / theta1 +
                        theta2 * h * (h - 1) / (theta1 * theta1);
  return excess > -1 ? unit * theta1 * std::exp(std::log1p(excess) / h) : 0;
}

}  // namespace overtone
