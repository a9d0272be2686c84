#include "methods/shared/score_step.h"

#include <algorithm>
#include <cmath>

#include "core/checks.h"
#include "engine/column_spread.h"
#include "engine/pls_batch.h"

namespace overtone {

void check_fitted_spectra(const Context& context, const PlsFit& fit, MatrixView x) {
  const auto usable = [](double value) { return std::abs(value) < kLargestValue / 2; };
  if (!std::ranges::all_of(fit.x_mean, usable) || !std::ranges::all_of(fit.x_squares, usable)) {
    check_finite(context, x, "X");
  }
  check_not_tiny(fit.x_mean, fit.x_squares);
}

void ScoreStep::flip_component(PlsFit& fit, Index a) {
  for (Matrix* part : {&fit.weights, &fit.rotations, &fit.loadings, &fit.y_loadings}) {
    std::transform((*part)[a], (*part)[a + 1], (*part)[a], std::negate());
  }
}

void ScoreStep::fix_signs(PlsFit& fit) {
  for (Index a = 0; a < fit.components; ++a) {
    double peak = 0;
    for (Index r = 0; r < fit.y_loadings.cols(); ++r) {
      const double scaled = fit.y_loadings[a][r] * fit.y_scale[r];
      // The two columns of a two-class indicator tie, and rounding must not choose between them.
      if (std::abs(scaled) > 1.000001 * std::abs(peak)) peak = scaled;
    }
    if (peak < 0) flip_component(fit, a);
  }
}

Vector ScoreStep::variance_ratios(const PlsFit& fit, MatrixView loadings, Span squares,
                                  Span scale) {
  double total = 0;
  for (Index j = 0; j < loadings.cols; ++j) total += squares[j] * scale[j] * scale[j];
  Vector ratios;
  for (Index a = 0; a < fit.components; ++a) {
    double size = 0;
    for (Index j = 0; j < loadings.cols; ++j) size += std::pow(loadings[a][j] * scale[j], 2);
    ratios.push_back(total > 0 ? fit.score_squares[a] * size / total : 0);
  }
  return ratios;
}

LatentSpace ScoreStep::space() const {
  return {x_mean_, x_scale_, transposed(x_rotations_), transposed(x_loadings_), score_variance_};
}

Matrix ScoreStep::linear_predictor(const Context& context, const Inputs& in) const {
  return project(context, in.X(), {}, coef_, intercept_);
}

PlsProblem ScoreStep::problem_of(const Inputs& in, MatrixView y, PlsProblem options) const {
  const MatrixView x = in.X();
  options.x = x;
  options.pending = in.pending;
  options.y = y;
  options.sample_weight = in.sample_weight();
  options.plan = FoldPlan::all_rows(x.rows);
  options.components = std::min({n_components_, x.rows - 1, x.cols});
  options.responses = y.cols;
  options.autoscale_x = options.autoscale_y = scale_;
  return options;
}

PlsFit ScoreStep::solve(const Context& context, const Inputs& in, MatrixView y, PlsProblem options,
                        const Vector& factors) const {
  // The fit's own sums show a missing value, unless its row has no weight. The engine checks
  // pending spectra as it makes them.
  const MatrixView unchecked = in.pending == nullptr ? in.X() : MatrixView();
  if (in.has("sample_weight")) check_finite(context, unchecked, "X");
  PlsFit fit = std::move(fit_pls(context, problem_of(in, y, std::move(options)), factors)[0]);
  check_fitted_spectra(context, fit, unchecked);
  return fit;
}

Matrix ScoreStep::fit_scores(const Context& context, const Inputs& in, MatrixView y) {
  PlsFit fit = solve(context, in, y);
  warn_of_fit(context, *this, fit, n_components_, in.X());
  fix_signs(fit);
  keep_space(fit);
  return transform(context, in);
}

void ScoreStep::keep_space(const PlsFit& fit) {
  found_ = fit.components;
  x_weights_ = transposed(fit.weights.view().row_range(0, found_));
  x_rotations_ = transposed(fit.rotations.view().row_range(0, found_));
  x_loadings_ = transposed(fit.loadings.view().row_range(0, found_));
  score_variance_.clear();
  for (Index a = 0; a < found_; ++a) score_variance_.push_back(fit.score_squares[a] / fit.freedom);
  x_variance_ratio_ = variance_ratios(fit, fit.loadings, fit.x_squares, fit.x_scale);
  x_mean_ = fit.x_mean;
  x_scale_ = fit.x_scale;
}

void ScoreStep::keep_linear(MatrixView weights, Span offsets) {
  const VectorOps ops({});
  const Matrix rotations = transposed(x_rotations_);
  coef_ = Matrix(weights.rows, rotations.cols());
  intercept_.clear();
  for (Index r = 0; r < weights.rows; ++r) {
    for (Index a = 0; a < found_; ++a) ops.add(weights[r][a], rotations.row(a), coef_[r]);
    intercept_.push_back(offsets[r] - ops.dot(coef_.row(r), x_mean_));
    require(std::isfinite(intercept_[r]), "the coefficients overflow; rescale X or y");
  }
}

}  // namespace overtone
