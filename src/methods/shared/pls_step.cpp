#include "methods/shared/pls_step.h"

#include "engine/pending_passes.h"

namespace overtone {

Matrix PlsStep::predict(const Context& context, const Inputs& in) const {
  return project(context, in, x_mean(), coefficients(), y_mean_);
}

void PlsStep::fit_model(const Context& context, const Inputs& in, MatrixView y, PlsProblem options,
                        const Vector& factors) {
  finish_fit(context, solve(context, in, y, std::move(options), factors), in.X());
}

void PlsStep::finish_fit(const Context& context, PlsFit fit, MatrixView x) {
  warn_of_fit(context, *this, fit, asked_components(), x);
  adopt(std::move(fit));
}

void PlsStep::adopt(PlsFit fit) {
  fix_signs(fit);
  keep_fit(fit);
}

void PlsStep::keep_fit(const PlsFit& fit) {
  keep_space(fit);
  y_mean_ = fit.y_mean;
  y_loadings_ = transposed(fit.y_loadings.view().row_range(0, fit.components));
  y_variance_ratio_ = variance_ratios(fit, fit.y_loadings, fit.y_squares, fit.y_scale);
  keep_linear(y_loadings_, y_mean_);
}

}  // namespace overtone
