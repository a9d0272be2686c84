#include "methods/shared/classifier.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"

namespace overtone {

Indices winners(MatrixView decisions, const Indices& labels) {
  Indices out;
  for (Index i = 0; i < decisions.rows; ++i) out.push_back(labels[argmax(decisions.row(i))]);
  return out;
}

Matrix softmax(Matrix decisions) {
  for (Index i = 0; i < decisions.rows(); ++i) {
    const std::span row(decisions[i], decisions.cols());
    const double top = std::ranges::max(row);
    for (double& value : row) value = std::exp(value - top);
    const double total = sum(row);
    for (double& value : row) value /= total;
  }
  return decisions;
}

}  // namespace overtone
