#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/memory_budget.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/kernels.h"
#include "engine/linalg.h"
#include "engine/matrix_vector.h"
#include "engine/small_algebra.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/iteration.h"
#include "methods/shared/marginal_likelihood.h"
#include "methods/shared/score_step.h"

namespace overtone {
namespace {

struct GprPls final : ScoreStep {
  double length_scale = 1;
  double signal_variance = 1;
  double noise_variance = 1e-3;
  bool optimize = true;
  Index max_iter = 100;
  double tol = 1e-4;
  Index n_iter = 0;
  double length = 1;
  double signal = 1;
  double noise = 0;
  Matrix scores;
  Matrix dual_coef;
  Vector y_mean;

  /// Made when it is first needed, since it has the square of the samples in values.
  struct Factor {
    std::mutex making;
    Matrix lower;
  };
  std::unique_ptr<Factor> factor;

  KernelFunction kernel() const { return {.gamma = std::min(0.5 / length / length, 1e200)}; }

  void learn(const Context& context, const Inputs& in) override {
    const double n = real(in.X().rows);
    if (optimize) {
      require_memory(5 * n * n, text("tuning a Gaussian process on ", n, " samples"),
                     "use fewer samples or set optimize to false");
    } else {
      warn_if_set(context, *this, {"max_iter", "tol"}, "unless optimize is true");
    }
    scores = fit_scores(context, in, in.y());
    y_mean = column_means(in.y());
    const Vector y = column_of(centred(context, in.y(), y_mean), 0);
    Covariance covariance{length_scale, signal_variance, noise_variance};
    dual_coef = Matrix(1, scores.rows());
    n_iter = 1;
    if (optimize && !scores.empty()) {
      const Minimum found =
          fit_covariance(context, squared_distances(context, scores, scores), y, covariance,
                         {.max_iter = max_iter, .least_gain = tol, .longest_step = 2});
      n_iter = report_minimum(context, *this, found, "raise max_iter or tol");
    }
    length = covariance.length;
    signal = covariance.signal;
    noise = covariance.noise;
    finish_loading();
    if (scores.empty()) return;
    with_kernel_matrix(context, scores, kernel(), {.solves = true}, [&](KernelMatrix& matrix) {
      try {
        std::ranges::copy(matrix.solve(noise / signal, y), dual_coef[0]);
      } catch (const InvalidInput&) {
        refuse("noise_variance is too small beside signal_variance for these samples");
      }
    });
  }

  void finish_loading() override {
    require(
        length > 0 && signal > 0 && noise > 0 && std::isfinite(noise / signal) && scores.rows() > 0,
        "length_scale, signal_variance and noise_variance must be positive, and of like sizes");
    factor = std::make_unique<Factor>();
  }

  Matrix predict(const Context& context, const Inputs& in) const {
    return kernel_sums(context, transform(context, in), {}, scores, kernel(), dual_coef, y_mean);
  }

  const Matrix& lower(const Context& context) const {
    const std::scoped_lock lock(factor->making);
    if (!factor->lower.empty()) return factor->lower;
    require_memory(3 * real(scores.rows()) * real(scores.rows()), "the covariance of the samples");
    Matrix k =
        covariance_matrix(context, squared_distances(context, scores, scores), {length, 1, 0});
    for (Index i = 0; i < k.rows(); ++i) k[i][i] += noise / signal;
    return factor->lower = cholesky(context, k);
  }

  Vector deviations(const Context& context, const Inputs& in) const {
    Vector out(in.X().rows, std::sqrt(signal + noise));
    if (scores.empty()) return out;
    const Matrix& own = lower(context);
    for_kernel_rows(
        context, transform(context, in), {}, scores, kernel(), [&](Index i, Span values) {
          context.checkpoint();
          const double known =
              VectorOps(context).squares_about(solve_lower(context, own, copy_of(values)), 0);
          out[i] = std::sqrt(signal * std::max(1 - known, 0.0) + noise);
        });
    return out;
  }
};

}  // namespace

void declare_gpr_pls(Registry& registry) {
  Declaration<GprPls> m(registry, "gpr_pls", "GaussianProcessPLS", Kind::kRegressor);
  m.describe(
      "Gaussian-process regression of centred y on PLS scores, with a squared-exponential "
      "covariance. Time grows with the cube of the samples, and the model holds their scores.",
      "Rasmussen and Williams (2006)");
  m.info.example = {{"n_components", 8}};
  m.needs("y", "One response.");
  ScoreStep::declare_components(m);
  ScoreStep::declare_scale(m);
  m.parameter("length_scale", &GprPls::length_scale, "In the units of scores from unit weights.")
      .above(0);
  m.parameter("signal_variance", &GprPls::signal_variance, "In the squared units of y.").above(0);
  m.parameter("noise_variance", &GprPls::noise_variance, "Likewise.").above(0);
  m.parameter("optimize", &GprPls::optimize,
              "Fit those three by marginal likelihood, from these values or better guesses.");
  declare_iteration(m, "Tuning has converged once a step would raise the log-likelihood by less.");
  m.runs_on_device();
  ScoreStep::declare_space(m);
  m.state("length_scale", &GprPls::length, {}, "As it was used.");
  m.state("signal_variance", &GprPls::signal, {}, "Likewise.");
  m.state("noise_variance", &GprPls::noise, {}, "Likewise.");
  m.state("x_scores", &GprPls::scores, {"training", "components"}, "Of the training samples.");
  m.state("dual_coef", &GprPls::dual_coef, {"responses", "training"},
          "Correlations with those samples times these, plus y_mean, are the prediction.");
  m.state("y_mean", &GprPls::y_mean, {"responses"}, "The mean response.");
  m.operation("predict", &GprPls::predict, {"samples", "responses"}, "The posterior mean.");
  m.operation("predict_std", &GprPls::deviations, {"samples"},
              "The standard deviation of a new measurement, noise included. It takes the scores as "
              "given, though they were fitted to y, so it is too small if they are overfitted.");
}

}  // namespace overtone
