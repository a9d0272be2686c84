#include "methods/shared/design.h"

#include <algorithm>
#include <cmath>

#include "engine/rows.h"

namespace overtone {

Matrix standardised_design(MatrixView scores, Span variances, bool intercept) {
  Matrix design(scores.cols + (intercept ? 1 : 0), scores.rows, 1.0);
  for (Index a = 0; a < scores.cols; ++a) {
    const double deviation = std::sqrt(variances[a]);
    for (Index i = 0; i < scores.rows; ++i) design[a][i] = scores[i][a] / deviation;
  }
  return design;
}

Vector score_coefficients(Span point, Span variances) {
  Vector out;
  for (std::size_t a = 0; a < variances.size(); ++a)
    out.push_back(point[a] / std::sqrt(variances[a]));
  return out;
}

Matrix weighted_products(const Context& context, MatrixView design, Span weights) {
  const VectorOps ops(context);
  Matrix out(design.rows, design.rows);
  Vector weighted(design.cols);
  for (Index a = 0; a < design.rows; ++a) {
    std::ranges::transform(design.row(a), weights, weighted.begin(), std::multiplies());
    for (Index b = 0; b <= a; ++b) out[a][b] = ops.dot(weighted, design.row(b));
  }
  return out;
}

}  // namespace overtone
