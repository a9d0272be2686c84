#include "methods/shared/discriminants.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"
#include "overtone/error.h"

namespace overtone {

ClassMoments::ClassMoments(MatrixView scores, const Classes& classes)
    : means(std::ssize(classes.values), scores.cols) {
  for (Index k = 0; const Indices& rows : classes.members()) {
    const Matrix own = take_rows(scores, rows);
    const Vector mean = column_means(own);
    const Matrix gaps = centred({}, own, mean);
    counts.push_back(static_cast<double>(rows.size()));
    std::ranges::copy(mean, means[k++]);
    scatters.push_back(small_product(gaps, gaps, Transpose::kYes));
  }
}

Vector class_priors(const std::optional<Vector>& given, Span counts) {
  Vector priors = given.value_or(copy_of(counts));
  require(priors.size() == counts.size(), "priors has ", priors.size(), " entries, but y has ",
          counts.size(), " classes");
  const double total = sum(priors);
  for (double& prior : priors) prior /= total;
  require(std::ranges::min(priors) > 0, "priors differ too much in size");
  return priors;
}

std::optional<Matrix> covariance_factor(Matrix covariance, Span usual) {
  std::optional<Matrix> lower = small_cholesky(std::move(covariance));
  for (Index a = 0; lower && a < lower->rows(); ++a) {
    if (!(std::pow((*lower)[a][a], 2) > 1e-14 * usual[a])) return std::nullopt;
  }
  return lower;
}

LinearRule linear_discriminant(const ClassMoments& moments, Span priors, Span variances) {
  const VectorOps ops({});
  const Index classes = moments.means.rows();
  const Index count = moments.means.cols();
  const double freedom = std::max(1.0, sum(moments.counts) - static_cast<double>(classes));
  Matrix pooled(count, count);
  for (const Matrix& scatter : moments.scatters)
    ops.add(1 / freedom, Span(scatter.data(), scatter.size()), pooled.data());
  const std::optional<Matrix> lower = covariance_factor(std::move(pooled), variances);
  if (!lower) {
    refuse("with ", count,
           " component(s) the scores do not vary within the classes; use fewer "
           "components or more samples");
  }
  LinearRule rule{Matrix(classes, count)};
  for (Index k = 0; k < classes; ++k) {
    const Vector weights = solve_factored({}, *lower, copy_of(moments.means.row(k)));
    std::ranges::copy(weights, rule.weights[k]);
    rule.offsets.push_back(std::log(priors[k]) - ops.dot(weights, moments.means.row(k)) / 2);
  }
  return rule;
}

}  // namespace overtone
