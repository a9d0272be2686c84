#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "engine/column_spread.h"
#include "engine/medians.h"
#include "methods/shared/iteration.h"
#include "methods/shared/loop_step.h"

namespace overtone {
namespace {

struct RobustPls final : PlsStep {
  double c = 4;
  std::string center = "spatial";
  Index max_iter = 30;
  double tol = 0.01;
  Index n_iter = 0;
  Vector weights;

  Vector centre_of(const Context& context, MatrixView rows) const {
    return center == "spatial" ? spatial_median(context, rows) : column_medians(context, rows);
  }

  /// Multiplies each weight by the Fair function of a size over the median size.
  void weigh_down(Span sizes) {
    // More than half of the samples may be fitted exactly.
    const double usual = std::max({median(copy_of(sizes)), 1e-10 * mean(sizes), 1e-300});
    for (std::size_t i = 0; i < sizes.size(); ++i)
      weights[i] /= std::pow(1 + std::min(sizes[i] / usual / c, 1e30), 2);
  }

  /// `positions` are about their centre.
  void reweigh(Vector residuals, MatrixView positions) {
    const double middle = median(residuals);
    for (double& residual : residuals) residual = std::abs(residual - middle);
    Vector distances;
    for (Index i = 0; i < positions.rows; ++i)
      distances.push_back(std::sqrt(VectorOps({}).squares_about(positions.row(i), 0)));
    weights.assign(positions.rows, 1.0);
    weigh_down(residuals);
    weigh_down(distances);
  }

  CentredTable weighted(const Context& context, MatrixView rows, const Vector& centre) const {
    const VectorOps ops(context);
    Matrix values = map_rows(context, rows.rows, rows.cols, rows.cols, [&](Index i, double* out) {
      ops.shift_and_scale(rows.row(i), 0, std::sqrt(weights[i]), out);
    });
    const double total = sum(weights);
    return centred_as_given(std::move(values), centre, total, total * (1 - 1 / real(rows.rows)));
  }

  void learn(const Context& context, const Inputs& in) override {
    column_spread(context, in.X());
    const Index n = in.X().rows;
    const Vector x_centre = centre_of(context, in.X());
    const Vector y_centre = column_medians(context, in.y());
    const Matrix x = centred(context, in.X(), x_centre);
    const Matrix y = centred(context, in.y(), y_centre);
    reweigh(column_of(y, 0), x);

    PlsFit fit;
    Vector residuals;
    double last = 0;
    Convergence convergence(context, max_iter);
    convergence.iterate([&] {
      CentredData data{weighted(context, x, x_centre), weighted(context, y, y_centre)};
      if (data.y.squares[0] == 0) data.y.scale[0] = 0;
      PlsLoop loop(context, data);
      loop.run(std::min(asked_components(), n - 1), [&] { return loop.pls_weights(); });
      fit = loop.fit();
      residuals = column_of(y, 0);
      if (fit.components == 0) return true;

      // As in SIMPLS, the weighted scores have unit length.
      Matrix scores = Matrix::unset(n, fit.components);
      Vector slopes;
      for (Index a = 0; a < fit.components; ++a) {
        const double length = std::sqrt(loop[a].squares);
        slopes.push_back(loop[a].y_loading[0] * length);
        for (Index i = 0; i < n; ++i) {
          scores[i][a] = loop[a].scores[i] / std::sqrt(weights[i]) / length;
          residuals[i] -= scores[i][a] * slopes[a];
        }
      }
      reweigh(residuals, centred(context, scores, centre_of(context, scores)));
      const double size = length_of(slopes);
      return std::abs(size - std::exchange(last, size)) <= tol * size;
    });
    n_iter = convergence.report(*this);
    fit.y_mean[0] += median(residuals);
    finish_fit(context, std::move(fit), in.X());
  }
};

}  // namespace

void declare_robust_pls(Registry& registry) {
  Declaration<RobustPls> m(registry, "robust_pls", "RobustPLS", Kind::kRegressor);
  m.describe(
      "Partial robust M-regression: PLS that weighs down samples with large residuals or remote "
      "scores, until the fit settles. Its x_mean_ and y_mean_ are robust centres.",
      "Serneels, Croux, Filzmoser and Van Espen (2005)");
  m.info.example = {{"n_components", 5}};
  PlsStep::declare_response(m, false);
  PlsStep::declare_components(m);
  m.parameter("c", &RobustPls::c, "Of the Fair function; a smaller one weighs down harder.")
      .at_least(1e-3);
  m.parameter("center", &RobustPls::center,
              "The L1 median of the rows, or the median of each column.")
      .one_of({"spatial", "columnwise"});
  declare_iteration(
      m, "The relative change in the size of the scores' coefficients at which to stop.");
  PlsStep::declare_model(m);
  m.state("sample_weights", &RobustPls::weights, {"training_samples"},
          "The final weights; an outlier's is near zero.");
}

}  // namespace overtone
