#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "core/units.h"
#include "engine/column_spread.h"
#include "engine/pls_batch.h"
#include "engine/projector.h"
#include "engine/rows.h"
#include "methods/shared/fold_choice.h"
#include "methods/shared/score_step.h"

namespace overtone {
namespace {

/// A way to choose the number of PLS components.
struct ComponentRule : Step {
  Index max_components = 10;
  bool scale = false;
  Index chosen = 0;

  PlsProblem problem_of(const Context& context, const Inputs& in, FoldPlan plan) const {
    const Index components = searched_components(context, *this, plan, in.X().cols, max_components);
    return {.x = in.X(),
            .y = in.y(),
            .plan = std::move(plan),
            .components = components,
            .responses = in.y().cols,
            .autoscale_x = scale,
            .autoscale_y = scale};
  }

  /// Bins x counts: sums of squared held-out errors.
  static Matrix held_out_squares(const Context& context, PlsProblem problem) {
    column_spread(context, problem.x);
    const Index q = problem.responses;
    const Index p = problem.x.cols;
    Matrix squares(problem.plan.bin_count(), problem.curve_length());
    PlsBatch(context, std::move(problem))
        .run(
            1, {.errors = true}, [&](Index, Variant& variant) { variant.use_columns(0, p); },
            [&](Index, const Job& job) {
              const MatrixView curves(job.errors, squares.rows() * q, squares.cols());
              for (Index k = 0; k < curves.rows; ++k)
                VectorOps(context).add(1, curves.row(k), squares[k / q]);
            });
    return squares;
  }

  void choose(const Context& context, Index count, Index best) {
    chosen = count;
    if (best == 0) warn(context, "the mean does best: no component lowers the error");
  }

  template <class Method>
  static void declare(Declaration<Method>& m) {
    m.info.minimum_samples = 3;
    m.info.several_responses = m.info.scans_spectra = true;
    m.needs("y", "One response or several, whose errors are pooled.");
    m.parameter("max_components", &ComponentRule::max_components, "The most that it tries.")
        .at_least(1);
    m.parameter("scale", &ComponentRule::scale,
                "Each fit divides channels and responses by their standard deviations.");
    m.runs_on_device();
    m.state("n_components", &ComponentRule::chosen, {}, "The number that the rule chooses.");
  }
};

struct Press final : ComponentRule {
  std::string method = "leverage";
  Vector press;
  Vector rmse;

  void learn(const Context& context, const Inputs& in) override {
    if (method == "exact") {
      const Units units(in);
      require(units.count() >= 2, "groups must name at least 2 groups");
      const Matrix squares =
          held_out_squares(context, problem_of(context, in, FoldPlan::from_ids(units.of_row)));
      press.assign(squares[0], squares[1]);
    } else {
      require(!in.has("groups"),
              "the leverage correction cannot leave out groups; set method to 'exact'");
      correct_by_leverage(context, in);
    }
    rmse = press;
    for (double& value : rmse) value = std::sqrt(value / real(in.y().size()));
    choose(context, argmin(press), argmin(press));
  }

  void correct_by_leverage(const Context& context, const Inputs& in) {
    const Index n = in.X().rows;
    PlsProblem problem = problem_of(context, in, FoldPlan::all_rows(n));
    // With one more, every leverage is one.
    const Index most = problem.components = std::min(problem.components, n - 2);
    const PlsFit fit = std::move(fit_pls(context, std::move(problem))[0]);
    check_fitted_spectra(context, fit, in.X());
    const Matrix scores =
        scores_of(context, in.X(), fit.x_mean, fit.rotations.view().row_range(0, fit.components));
    Matrix errors = centred(context, in.y(), fit.y_mean);
    press.assign(most + 1, 0.0);
    for (Index i = 0; i < n; ++i) {
      double freedom = 1 - 1 / real(n);
      for (Index a = 0; a <= most; ++a) {
        for (const double error : errors.row(i))
          press[a] += std::pow(error / std::max(freedom, 1e-15), 2);
        if (a >= fit.components) continue;
        freedom -= scores[i][a] * scores[i][a] / fit.score_squares[a];
        for (Index r = 0; r < errors.cols(); ++r)
          errors[i][r] -= scores[i][a] * fit.y_loadings[a][r];
      }
    }
  }
};

struct OneStandardError final : ComponentRule {
  std::optional<Index> cv;
  Index best = 0;
  Matrix errors;
  Vector means;
  Vector standard_errors;

  void learn(const Context& context, const Inputs& in) override {
    const Indices ids = fold_ids(context, in, cv);
    std::vector<Split> splits;
    for (Index fold = 0; fold < code_count(ids); ++fold)
      splits.push_back({.held_out = {fold}, .bins = {fold}});
    const FoldPlan plan = FoldPlan::from_ids(ids, std::move(splits));
    errors = held_out_squares(context, problem_of(context, in, plan));
    means.clear();
    standard_errors.clear();
    for (Index a = 0; a < errors.cols(); ++a) {
      for (Index fold = 0; fold < plan.size(); ++fold)
        errors[fold][a] = std::sqrt(errors[fold][a] / real(plan.test_count(fold) * in.y().cols));
      means.push_back(mean(column_of(errors, a)));
      standard_errors.push_back(standard_deviation(column_of(errors, a)) /
                                std::sqrt(real(plan.size())));
    }
    best = argmin(means);
    const auto close = [&](double error) { return error <= means[best] + standard_errors[best]; };
    choose(context, std::ranges::find_if(means, close) - means.begin(), best);
  }
};

}  // namespace

void declare_component_rules(Registry& registry) {
  Declaration<Press> press(registry, "approximate_press", "PRESS", Kind::kDiagnostic);
  press.describe(
      "The leave-one-out sum of squared errors of PLS, at each number of components. It chooses "
      "the "
      "least.",
      "Allen (1974); Martens and Næs (1989)");
  ComponentRule::declare(press);
  press.accepts("groups", "The exact method then leaves out a group at a time.");
  press
      .parameter("method", &Press::method,
                 "The leverage correction takes one fit, and is optimistic because the scores "
                 "depend on y. The exact method refits without each sample.")
      .one_of({"leverage", "exact"});
  press.state("press", &Press::press, {"counts"}, "From zero components up.");
  press.state("rmse", &Press::rmse, {"counts"}, "The same as a root mean square.");

  using Rule = OneStandardError;
  Declaration<Rule> rule(registry, "one_se_rule", "OneStandardErrorRule", Kind::kDiagnostic);
  rule.describe(
      "Chooses the fewest PLS components whose mean error over the folds is within one standard "
      "error of the least.",
      "Breiman, Friedman, Olshen and Stone (1984)");
  ComponentRule::declare(rule);
  declare_folds(rule);
  rule.state("best_components", &Rule::best, {}, "The number with the least mean error.");
  rule.state("fold_rmse", &Rule::errors, {"folds", "counts"}, "From zero components up.");
  rule.state("mean_rmse", &Rule::means, {"counts"}, "The mean over the folds.");
  rule.state("standard_error", &Rule::standard_errors, {"counts"}, "Of that mean.");
}

}  // namespace overtone
