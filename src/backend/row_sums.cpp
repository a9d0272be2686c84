#include "backend/row_sums.h"

#include <algorithm>

namespace overtone {

Indices rows_with_weight(Span weights) {
  Indices rows = index_range(0, std::ssize(weights));
  std::erase_if(rows, [&](Index i) { return weights[i] == 0; });
  return rows;
}

Vector centre_sums(const PlsProblem& problem, Sums sums, Span shift, Span y_anchor) {
  Vector block(moments_at(problem, nullptr).length());
  const MomentsAt<double> out{block.data(), sums.p, sums.responses};
  const double weight = sums.weight();
  out.weight() = weight;
  out.rows() = sums.rows();
  out.freedom() = degrees_of_freedom(weight, sums.rows());
  for (Index j = 0; j < sums.p; ++j) {
    const double step = sums.x()[j] / weight;
    out.offset()[j] = shift.empty() ? step : shift[j] + step;
    out.mean()[j] = problem.origin[j] + out.offset()[j];
    // In this order, std::max passes NaN on.
    out.squares()[j] = std::max(sums.x_squares()[j] - step * sums.x()[j], 0.0);
    out.spread()[j] = out.squares()[j] + weight * out.offset()[j] * out.offset()[j];
  }
  for (Index r = 0; r < sums.responses; ++r) {
    const double step = sums.y()[r] / weight;
    out.y_mean()[r] = y_anchor[r] + step;
    out.y_squares()[r] = std::max(sums.y_squares()[r] - step * sums.y()[r], 0.0);
    for (Index j = 0; j < sums.p; ++j) out.cross(r)[j] = sums.cross(r)[j] - step * sums.x()[j];
  }
  return block;
}

}  // namespace overtone
