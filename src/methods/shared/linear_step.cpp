#include "methods/shared/linear_step.h"

#include <cmath>

#include "engine/pending_passes.h"
#include "methods/shared/fit_warnings.h"

namespace overtone {

Matrix LinearStep::predict(const Context& context, const Inputs& in) const {
  return project(context, in, {}, coef_, intercept_);
}

Matrix LinearStep::transform(const Context& context, const Inputs& in) const {
  return project(context, in.X(), x_mean_, transposed(rotations_));
}

std::optional<Vector> LinearStep::fold_back(Span coefficients) const {
  return weighted_rows(coefficients, transposed(rotations_));
}

void LinearStep::keep_model(Matrix coefficients, Vector x_mean, Span y_mean) {
  coef_ = std::move(coefficients);
  x_mean_ = std::move(x_mean);
  intercept_.clear();
  for (Index r = 0; r < coef_.rows(); ++r) {
    intercept_.push_back(y_mean[r] - VectorOps({}).dot(coef_.row(r), x_mean_));
    require(std::isfinite(intercept_[r]), "the coefficients overflow; rescale X or y");
  }
}

void LinearStep::keep_model(const Context& context, const PlsFit& fit, Index asked, MatrixView x) {
  warn_of_fit(context, *this, fit, asked, x);
  keep_model(fit.coefficients(fit.components), fit.x_mean, fit.y_mean);
}

}  // namespace overtone
