#include "workflow/class_rule.h"

#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"

namespace overtone {
namespace {

/// Indicators add up to one, so their covariance is singular without this share of its mean
/// variance. The floor is for classes that are predicted without error.
constexpr double kRidge = 1e-3;
constexpr double kLeastVariance = 1e-8;

}  // namespace

ClassRule::ClassRule(MatrixView outputs, std::span<const Index> codes, std::span<const Index> rows)
    : priors_(outputs.cols, 0.0), means_(outputs.cols, outputs.cols) {
  const VectorOps ops({});
  const Index classes = outputs.cols;
  for (const Index row : rows) ++priors_[codes[row]];
  for (const Index row : rows)
    ops.add(1 / priors_[codes[row]], outputs.row(row), means_[codes[row]]);
  for (double& prior : priors_) prior /= real(std::ssize(rows));

  Matrix gaps = take_rows(outputs, rows);
  for (Index i = 0; i < gaps.rows(); ++i) ops.add(-1, means_.row(codes[rows[i]]), gaps[i]);
  Matrix covariance = small_product(gaps, gaps, Transpose::kYes);
  const double freedom = real(std::max<Index>(gaps.rows() - classes, 1));
  for (Index i = 0; i < covariance.size(); ++i) covariance.data()[i] /= freedom;
  double total = 0;
  for (Index k = 0; k < classes; ++k) total += covariance[k][k];
  for (Index k = 0; k < classes; ++k)
    covariance[k][k] += kRidge * total / real(classes) + kLeastVariance;
  std::optional<Matrix> factor = small_cholesky(std::move(covariance));
  if (!factor) refuse("the held-out predictions of the classes are not finite");
  factor_ = std::move(*factor);
}

double ClassRule::judge(Span output, double* probabilities) const {
  const VectorOps ops({});
  Vector squares(priors_.size(), INFINITY);
  for (Index k = 0; k < means_.rows(); ++k) {
    if (priors_[k] == 0) continue;
    Vector gap = copy_of(output);
    ops.add(-1, means_.row(k), gap.data());
    gap = solve_lower({}, factor_, std::move(gap));
    squares[k] = std::min(ops.dot(gap, gap), 1e300);
  }
  const double nearest = std::ranges::min(squares);
  for (std::size_t k = 0; k < squares.size(); ++k)
    squares[k] = priors_[k] * std::exp((nearest - squares[k]) / 2);
  ops.shift_and_scale(squares, 0, 1 / sum(squares), probabilities);
  return nearest;
}

Record ClassRule::store() const {
  return {{"priors", priors_}, {"means", means_}, {"factor", factor_}};
}

ClassRule ClassRule::restore(const Record& stored, ShapeChecker& shapes) {
  ClassRule rule;
  shapes.read(stored, "priors", {"classes"}, rule.priors_);
  shapes.read(stored, "means", {"classes", "classes"}, rule.means_);
  shapes.read(stored, "factor", {"classes", "classes"}, rule.factor_);
  for (Index k = 0; k < rule.factor_.rows(); ++k)
    require(rule.priors_[k] > 0 && rule.factor_[k][k] > 0, "a class has no prior or no spread");
  return rule;
}

}  // namespace overtone
