#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "engine/matrix_vector.h"
#include "engine/pls_loop.h"
#include "engine/rows.h"
#include "methods/shared/design.h"
#include "methods/shared/iteration.h"
#include "methods/shared/newton.h"
#include "methods/shared/score_step.h"

namespace overtone {
namespace {

/// A larger linear predictor would overflow the mean of a count.
constexpr double kLargestExponent = 600;

/// The negative log-likelihood of counts, or of shares, under the canonical link.
Quadratic deviance(const Context& context, bool counts, MatrixView design, Span y, Span point) {
  const VectorOps ops(context);
  Vector eta(design.cols, 0.0);
  for (Index a = 0; a < design.rows; ++a) ops.add(point[a], design.row(a), eta.data());
  Vector slopes(design.cols);
  for (Index i = 0; i < design.cols; ++i)
    slopes[i] = counts ? std::min(eta[i], kLargestExponent) : -std::abs(eta[i]);
  ops.exp(slopes, slopes.data());

  Quadratic out;
  Vector weights = slopes;
  for (Index i = 0; i < design.cols; ++i) {
    const double power = weights[i];
    if (counts) {
      out.value += power - y[i] * eta[i];
      slopes[i] = power - y[i];
    } else {
      // In terms of the smaller probability, which keeps its digits.
      const double less = power / (1 + power);
      out.value += std::log1p(power) + (eta[i] > 0 ? 1 - y[i] : -y[i]) * eta[i];
      slopes[i] = eta[i] > 0 ? (1 - y[i]) - less : less - y[i];
      weights[i] = less * (1 - less);
    }
  }
  for (Index a = 0; a < design.rows; ++a) out.gradient.push_back(ops.dot(slopes, design.row(a)));
  out.hessian = weighted_products(context, design, weights);
  return out;
}

struct PlsGlm final : ScoreStep {
  std::string family = "gaussian";
  Index max_iter = 100;
  double tol = 1e-8;
  Index n_iter = 0;

  void learn(const Context& context, const Inputs& in) override {
    const Vector y = column_of(in.y(), 0);
    check_response(y);
    const CentredData data = centre_data(context, in.X(), in.y(), {}, true);
    PlsLoop loop(context, data);
    n_iter = 1;
    if (family == "gaussian" || data.y.scale[0] == 0) {
      fit_gaussian(context, in, loop);
    } else {
      fit_by_newton(context, in, loop, y);
    }
  }

  void check_response(Span y) const {
    if (family == "gaussian") return;
    const bool counts = family == "poisson";
    for (std::size_t i = 0; i < y.size(); ++i) {
      require(y[i] >= 0 && (counts || y[i] <= 1), "the ", family, " family needs y ",
              counts ? "of at least 0" : "from 0 to 1", "; sample ", i, " has ", y[i]);
    }
    const double level = mean(y);
    require(level > 0 && (counts || level < 1), "y is ", level, " throughout, which the ", family,
            " family cannot fit");
  }

  double link(double level) const {
    if (family == "gaussian") return level;
    return std::log(family == "poisson" ? level : level / (1 - level));
  }

  /// Each small regression has a closed form.
  void fit_gaussian(const Context& context, const Inputs& in, PlsLoop& loop) {
    loop.run(asked_components(), [&] {
      Vector w = copy_of(loop.cross().row(0));
      const Vector& squares = loop.squares();
      for (Index j = 0; j < loop.width(); ++j) w[j] = squares[j] > 0 ? w[j] / squares[j] : 0;
      return w;
    });
    const PlsFit fit = loop.fit();
    warn_of_fit(context, *this, fit, asked_components(), in.X());
    keep_space(fit);
    keep_linear(transposed(fit.y_loadings), Vector{link(fit.y_mean[0])});
  }

  Minimum fit_glm(const Context& context, MatrixView design, Span y, Vector start) const {
    const bool counts = family == "poisson";
    return minimise(context,
                    [&](Span point) { return deviance(context, counts, design, y, point); },
                    std::move(start), {max_iter, tol});
  }

  void fit_by_newton(const Context& context, const Inputs& in, PlsLoop& loop, Span y) {
    const Index n = in.X().rows;
    // A row of ones, and each score over its standard deviation.
    std::vector<Vector> design{Vector(n, 1.0)};
    Minimum model{.point = {link(mean(y))}, .iterations = 1, .converged = true};
    std::atomic<Index> unsettled = 0;
    while (loop.components() < asked_components() &&
           loop.add(weights(context, loop, design, y, model.point, unsettled))) {
      const PlsLoop::Component& added = loop[loop.components() - 1];
      design.push_back(added.scores);
      for (double& score : design.back()) score /= std::sqrt(added.squares / real(n - 1));
      model.point.push_back(0);
      model = fit_glm(context, stacked(design, n), y, std::move(model.point));
    }
    n_iter = report_minimum(context, *this, model,
                            "if the scores separate the outcomes, use fewer components");
    if (model.converged && unsettled > 0) {
      warn(context, text(unsettled.load(), " of the fits of single channels did not converge"));
    }
    const PlsFit fit = loop.fit();
    warn_of_shortfall(context, *this, asked_components(), fit.components, in.X());
    keep_space(fit);
    const Vector slopes = score_coefficients(Span(model.point).subspan(1), space().variances);
    keep_linear(MatrixView::one_row(slopes), Span(model.point).first(1));
  }

  /// Each channel's coefficient when it joins the model so far.
  Vector weights(const Context& context, PlsLoop& loop, std::vector<Vector> design, Span y,
                 Vector start, std::atomic<Index>& unsettled) const {
    const Index n = std::ssize(y);
    const Vector& squares = loop.squares();
    const Matrix rest = transposed(loop.rest());
    design.emplace_back(n);
    start.push_back(0);
    const Matrix w = map_rows(context, loop.width(), 1, 16 * n, [&](Index j, double* out) {
      *out = 0;
      if (squares[j] == 0) return;
      Matrix own = stacked(design, n);
      const double factor = std::sqrt(real(n) / squares[j]);
      VectorOps(context).shift_and_scale(rest.row(j), 0, factor, own[own.rows() - 1]);
      const Minimum found = fit_glm(context, own, y, start);
      *out = factor * found.point.back();
      if (!found.converged) ++unsettled;
    });
    return column_of(w, 0);
  }

  Matrix predict(const Context& context, const Inputs& in) const {
    Matrix out = linear_predictor(context, in);
    for (Index i = 0; family != "gaussian" && i < out.size(); ++i) {
      const double power = std::exp(std::min(out.data()[i], kLargestExponent));
      out.data()[i] = family == "poisson" ? power : power / (1 + power);
    }
    return out;
  }
};

}  // namespace

void declare_pls_glm(Registry& registry) {
  Declaration<PlsGlm> m(registry, "pls_glm", "PLSGLM", Kind::kRegressor);
  m.describe(
      "PLS generalised linear regression. Each weight is a channel's coefficient when it joins the "
      "scores so far in a GLM. The channels are always standardised.",
      "Bastien, Esposito Vinzi and Tenenhaus (2005)");
  m.info.example = {{"n_components", 5}};
  m.needs("y", "One response: any number, a share from 0 to 1, or a count, as the family asks.");
  ScoreStep::declare_components(m);
  m.parameter("family", &PlsGlm::family, "With the identity, logit or log link.")
      .one_of({"gaussian", "binomial", "poisson"});
  declare_iteration(m, kNewtonToleranceHelp);
  ScoreStep::declare_space(m);
  ScoreStep::declare_coefficients(m, "responses",
                                  "X times these, plus the intercept, is the linear predictor.");
  m.operation("predict", &PlsGlm::predict, {"samples", "responses"}, "The expected response.");
  m.operation("linear_predictor", &ScoreStep::linear_predictor, {"samples", "responses"},
              "The same on the scale of the link.");
}

}  // namespace overtone
