#include "methods/shared/pls_step.h"

#include <algorithm>
#include <cmath>

#include "core/checks.h"
#include "engine/column_spread.h"
#include "engine/pls_batch.h"
#include "engine/rows.h"

namespace overtone {
namespace {

/// False if X may hold a value that check_finite would refuse.
bool moments_are_usable(const PlsFit& fit) {
  const auto usable = [](double value) { return std::abs(value) < kLargestValue / 2; };
  return std::ranges::all_of(fit.x_mean, usable) && std::ranges::all_of(fit.x_squares, usable);
}

/// Makes each component's largest scaled y loading positive.
void fix_signs(PlsFit& fit) {
  for (Index a = 0; a < fit.components; ++a) {
    double peak = 0;
    for (Index r = 0; r < fit.y_loadings.cols(); ++r) {
      const double scaled = fit.y_loadings[a][r] * fit.y_scale[r];
      // The two columns of a two-class indicator tie, and rounding must not choose between them.
      if (std::abs(scaled) > 1.000001 * std::abs(peak)) peak = scaled;
    }
    if (peak >= 0) continue;
    for (Matrix* part : {&fit.weights, &fit.rotations, &fit.loadings, &fit.y_loadings}) {
      std::transform((*part)[a], (*part)[a + 1], (*part)[a], std::negate());
    }
  }
}

Vector variance_ratios(const PlsFit& fit, MatrixView loadings, Span squares, Span scale) {
  double total = 0;
  for (Index j = 0; j < loadings.cols; ++j) total += squares[j] * scale[j] * scale[j];
  Vector ratios;
  for (Index a = 0; a < fit.components; ++a) {
    double size = 0;
    for (Index j = 0; j < loadings.cols; ++j) size += std::pow(loadings[a][j] * scale[j], 2);
    ratios.push_back(fit.score_squares[a] * size / total);
  }
  return ratios;
}

}  // namespace

LatentSpace PlsStep::space() const {
  return {x_mean_, x_scale_, transposed(x_rotations_), transposed(x_loadings_), score_variance_};
}

Matrix PlsStep::predict(const Context& context, const Inputs& in) const {
  return project(context, in.X(), x_mean_, coef_, y_mean_);
}

PlsProblem PlsStep::problem_of(const Inputs& in, MatrixView y, PlsProblem options) const {
  const MatrixView x = in.X();
  options.x = x;
  options.y = y;
  options.sample_weight = in.sample_weight();
  options.plan = FoldPlan::all_rows(x.rows);
  options.components = std::min({n_components_, x.rows - 1, x.cols});
  options.responses = y.cols;
  options.autoscale_x = options.autoscale_y = scale_;
  return options;
}

void PlsStep::fit_model(const Context& context, const Inputs& in, MatrixView y, PlsProblem options,
                        const Vector& factors) {
  const MatrixView x = in.X();
  // The fit's own sums show a missing value, unless its row has no weight.
  if (in.has("sample_weight")) check_finite(context, x, "X");
  PlsFit fit = std::move(fit_pls(context, problem_of(in, y, std::move(options)), factors)[0]);
  if (!moments_are_usable(fit)) check_finite(context, x, "X");
  check_not_tiny(fit.x_mean, fit.x_squares);
  finish_fit(context, std::move(fit), x);
}

void PlsStep::finish_fit(const Context& context, PlsFit fit, MatrixView x) {
  const Index responses = std::ssize(fit.y_mean);
  for (Index r = 0; r < responses; ++r) {
    if (fit.y_scale[r] > 0) continue;
    warn(context, text(responses > 1 ? text("response ", r) : "the response",
                       " is constant, so it is predicted as ", fit.y_mean[r]));
  }
  if (std::ranges::max(fit.y_scale) > 0)
    report_shortfall(context, n_components_, fit.components, x);
  adopt(std::move(fit));
}

void PlsStep::adopt(PlsFit fit) {
  fix_signs(fit);
  keep_fit(std::move(fit));
}

void PlsStep::keep_fit(PlsFit fit) {
  found_ = fit.components;
  const auto upright = [&](const Matrix& rows) {
    return transposed(rows.view().row_range(0, found_));
  };
  coef_ = fit.coefficients(found_);
  intercept_ = fit.intercepts(coef_);
  x_weights_ = upright(fit.weights);
  x_rotations_ = upright(fit.rotations);
  x_loadings_ = upright(fit.loadings);
  y_loadings_ = upright(fit.y_loadings);
  score_variance_.clear();
  for (Index a = 0; a < found_; ++a) score_variance_.push_back(fit.score_squares[a] / fit.freedom);
  x_variance_ratio_ = variance_ratios(fit, fit.loadings, fit.x_squares, fit.x_scale);
  y_variance_ratio_ = variance_ratios(fit, fit.y_loadings, fit.y_squares, fit.y_scale);
  x_mean_ = std::move(fit.x_mean);
  y_mean_ = std::move(fit.y_mean);
  x_scale_ = std::move(fit.x_scale);
}

}  // namespace overtone
