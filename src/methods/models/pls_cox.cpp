#include <algorithm>
#include <cmath>

#include "engine/matrix_vector.h"
#include "methods/shared/design.h"
#include "methods/shared/iteration.h"
#include "methods/shared/score_step.h"
#include "methods/shared/survival.h"

namespace overtone {
namespace {

struct PlsCox final : ScoreStep {
  std::string ties = "efron";
  Index max_iter = 100;
  double tol = 1e-8;
  Index n_iter = 0;
  Vector event_times;
  Vector baseline;

  PlsCox() { always_scale(); }

  void learn(const Context& context, const Inputs& in) override {
    const SurvivalTimes outcomes(in.y());
    const Matrix scores =
        fit_scores(context, in, MatrixView::column(outcomes.deviance_residuals()));
    const Vector variances = space().variances;
    const Matrix design = standardised_design(scores, variances, false);
    const Minimum found = minimise(
        context, [&](Span at) { return outcomes.partial_likelihood(design, at, ties == "efron"); },
        Vector(design.rows(), 0.0), {max_iter, tol});
    n_iter = report_minimum(context, *this, found,
                            "if the scores order the events perfectly, use fewer components");
    keep_linear(MatrixView::one_row(score_coefficients(found.point, variances)), Vector{0});
    event_times = outcomes.event_times();
    baseline = outcomes.cumulative_hazard(weighted_rows(found.point, design));
  }

  void finish_loading() override { require(coefficients().rows() == 1, "coef must have one row"); }

  Vector risk(const Context& context, const Inputs& in) const {
    return column_of(project(context, in.X(), x_mean(), coefficients()), 0);
  }

  Matrix survival(const Context& context, const Inputs& in) const {
    const VectorOps ops(context);
    const Vector risks = risk(context, in);
    const Index count = std::ssize(baseline);
    return map_rows(context, in.X().rows, count, count, [&](Index i, double* out) {
      ops.shift_and_scale(baseline, 0, -std::exp(std::min(risks[i], 300.0)), out);
      ops.exp(Span(out, count), out);
    });
  }

  double score(const Context& context, const Inputs& in) const {
    return SurvivalTimes(in.y()).concordance(risk(context, in));
  }
};

}  // namespace

void declare_pls_cox(Registry& registry) {
  Declaration<PlsCox> m(registry, "pls_cox", "PLSCox", Kind::kRegressor);
  m.describe(
      "Survival analysis: PLS of the null model's deviance residuals on the standardised channels, "
      "and then Cox's model on the scores.",
      "Bastien (2008)");
  m.info.example = {{"n_components", 3}};
  m.info.several_responses = true;
  m.needs(
      "y",
      "Two columns: the time, and 1 for an event or 0 for censoring. Times alone are all events.");
  ScoreStep::declare_components(m);
  m.parameter("ties", &PlsCox::ties, "How Cox's model treats events at one time.")
      .one_of({"efron", "breslow"});
  declare_iteration(m, kNewtonToleranceHelp);
  m.runs_on_device();
  ScoreStep::declare_space(m);
  ScoreStep::declare_coefficients(m, "risks",
                                  "One row. X times it, plus the intercept, is the risk score.");
  m.state("event_times", &PlsCox::event_times, {"times"}, "The distinct ones, ascending.");
  m.state("baseline_hazard", &PlsCox::baseline, {"times"},
          "Breslow's cumulative hazard at those times, for the mean spectrum.");
  m.operation("predict", &PlsCox::risk, {"samples"},
              "The risk score: the logarithm of the hazard over that of the mean spectrum.");
  m.operation("survival", &PlsCox::survival, {"samples", "times"},
              "The probability of lasting beyond each event time.");
  m.operation("score", &PlsCox::score, {}, "Harrell's concordance; 0.5 is chance.").inputs = {"y"};
}

}  // namespace overtone
