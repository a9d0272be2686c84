#include "methods/shared/importance.h"

#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"

namespace overtone {
namespace {

/// The sum of squares of y that component a explains.
double explained(const PlsFit& fit, Index a) {
  double total = 0;
  for (const double loading : fit.y_loadings.row(a))
    total += loading * fit.score_squares[a] * loading;
  return total;
}

/// The root of p times the mean of each channel's squared weights, under these gains.
Vector pooled_weights(const PlsFit& fit, const Vector& gains) {
  Vector out(fit.x_mean.size(), 0.0);
  const double total = sum(gains);
  for (Index a = 0; total > 0 && a < std::ssize(gains); ++a) {
    for (Index j = 0; j < std::ssize(out); ++j)
      out[j] += gains[a] / total * fit.weights[a][j] * fit.weights[a][j];
  }
  for (double& value : out) value = std::sqrt(real(std::ssize(out)) * value);
  return out;
}

/// The centred X projected on the model's predictions.
struct TargetProjection {
  TargetProjection(const PlsFit& fit, Index count) : overlaps(fit.x_mean.size(), 0.0) {
    count = std::min(count, fit.components);
    for (Index a = 0; a < count; ++a) length += explained(fit, a);
    length = std::sqrt(length);
    for (Index a = 0; length > 0 && a < count; ++a) {
      const double factor = fit.y_loadings[a][0] * fit.score_squares[a] / length;
      for (Index j = 0; j < std::ssize(overlaps); ++j) overlaps[j] += factor * fit.loadings[a][j];
    }
  }

  /// Of the centred predictions.
  double length = 0;
  /// Each channel's product with their unit vector.
  Vector overlaps;
};

/// A residual that is lost in the rounding of the total counts as that rounding.
double explained_over_residual(double part, double residual, double total) {
  return total > 0 ? part / std::max(residual, 4 * kRoundoff * total) : 0;
}

}  // namespace

Vector projection_importance(const PlsFit& fit, Index count) {
  Vector gains(std::min(count, fit.components));
  for (Index a = 0; a < std::ssize(gains); ++a) gains[a] = explained(fit, a);
  return pooled_weights(fit, gains);
}

Vector weighted_contribution(const PlsFit& fit, Index count, bool normalised) {
  Vector gains(std::min(count, fit.components));
  for (Index a = 0; a < std::ssize(gains); ++a)
    gains[a] = std::pow(explained(fit, a) / fit.y_squares[0], 2) / fit.score_squares[a];
  Vector out = pooled_weights(fit, gains);
  if (const double largest = std::ranges::max(out); normalised && largest > 0) {
    for (double& value : out) value /= largest;
  }
  return out;
}

Vector selectivity_ratio(const PlsFit& fit, Index count) {
  Vector out = TargetProjection(fit, count).overlaps;
  for (std::size_t j = 0; j < out.size(); ++j) {
    const double part = out[j] * out[j];
    out[j] = explained_over_residual(part, fit.x_squares[j] - part, fit.x_squares[j]);
  }
  return out;
}

Vector multivariate_correlation(const PlsFit& fit, Index count, Index rows) {
  const TargetProjection target(fit, count);
  const Matrix b = fit.coefficients(count);
  double size = 0;
  for (const double value : b.row(0)) size = std::hypot(size, value);
  Vector out(b.cols(), 0.0);
  for (Index j = 0; size > 0 && j < b.cols(); ++j) {
    const double fitted = target.length / size * (b[0][j] / size);
    const double residual = fit.x_squares[j] + fitted * (fitted - 2 * target.overlaps[j]);
    out[j] = real(rows - 2) * explained_over_residual(fitted * fitted, residual, fit.x_squares[j]);
  }
  return out;
}

Vector coefficient_sizes(const PlsFit& fit, Index count) {
  return magnitudes(fit.coefficients(count).row(0));
}

Vector magnitudes(Span values) {
  Vector out(values.begin(), values.end());
  for (double& value : out) value = std::abs(value);
  return out;
}

}  // namespace overtone
