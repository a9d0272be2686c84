#include <algorithm>

#include "core/statistics.h"
#include "engine/column_spread.h"
#include "engine/pls_batch.h"
#include "methods/shared/fold_choice.h"
#include "methods/shared/operator_bank.h"
#include "methods/shared/pls_step.h"

namespace overtone {
namespace {

/// Cross-validates and fits PLS whose components each take their weights through an operator.
class OperatorFits {
 public:
  /// `problem` has a split for each fold, and a last one that trains on all the rows.
  OperatorFits(const Context& context, PlsProblem problem, const Names& lines)
      : bank_(bank_of(lines, problem.x.cols)), batch_(context, std::move(problem)) {}

  Index components() const { return batch_.problem().components; }

  /// A row for each operator: the errors of the model that `stages(operator)` describes.
  Matrix errors(const std::function<Indices(Index)>& stages) {
    return batch_.rmse(bank_.size(), [&](Index number, Variant& variant) {
      describe(stages(number), variant);
      --variant.last_split;
    });
  }

  PlsFit fit(const Indices& stages) {
    PlsFit out;
    batch_.run(
        1, {.models = true},
        [&](Index, Variant& variant) {
          describe(stages.empty() ? Indices{0} : stages, variant);
          variant.first_split = variant.last_split - 1;
        },
        [&](Index, Job& job) { out = std::move(job.fits[0]); });
    out.components = std::min(out.components, std::ssize(stages));
    return out;
  }

 private:
  void describe(const Indices& stages, Variant& variant) const {
    variant.use_columns(0, bank_.width());
    variant.bank = &bank_;
    for (const Index number : stages) variant.stages.push_back(bank_.stage(number));
  }

  ViewBank bank_;
  PlsBatch batch_;
};

struct OperatorSearch : PlsStep {
  std::optional<Names> operators;
  Index max_components = 25;
  std::optional<Index> cv;
  Names lines;
  Matrix errors;

  OperatorFits begin(const Context& context, const Inputs& in, bool each_component) {
    const Indices ids = fold_ids(context, in, cv);
    std::vector<Split> splits;
    for (Index fold = 0; fold < code_count(ids); ++fold) splits.push_back({.held_out = {fold}});
    splits.emplace_back();
    lines = operator_lines(operators);
    column_spread(context, in.X());
    PlsProblem problem = problem_of(in, in.y());
    problem.plan = FoldPlan::from_ids(ids, std::move(splits));
    problem.components = supported_components(problem.plan, in.X().cols, max_components);
    problem.expected_variants = std::ssize(lines) * (each_component ? problem.components : 1);
    return {context, std::move(problem), lines};
  }

  void keep(const Context& context, PlsFit fit) {
    if (warn_of_constants(context, *this, fit.y_mean, fit.y_scale) && fit.components == 0)
      warn(context, "the mean does best, so the model has no components");
    adopt(std::move(fit));
  }

  template <class Method>
  static void declare(Declaration<Method>& m, const char* errors_help) {
    m.info.example = {{"max_components", 8}};
    m.info.narrow_example = {{"operators", Names{"none", "detrend(0)"}}};
    declare_response(m, true);
    m.parameter("operators", &OperatorSearch::operators, kOperatorsHelp).help +=
        " See aom_preprocess.";
    m.parameter("max_components", &OperatorSearch::max_components,
                "The most that it tries, if the folds support as many.")
        .at_least(1);
    declare_folds(m);
    m.runs_on_device();
    declare_model(m);
    m.state("cv_rmse", &OperatorSearch::errors, {"operators", "counts"}, errors_help).help +=
        " Columns run from zero components up. The least was chosen, so it flatters the model.";
  }
};

struct AomPls final : OperatorSearch {
  std::string chosen;

  void learn(const Context& context, const Inputs& in) override {
    OperatorFits fits = begin(context, in, false);
    errors = fits.errors([&](Index number) { return Indices(fits.components(), number); });
    const Index best = argmin(Span(errors.data(), errors.size()));
    chosen = lines[best / errors.cols()];
    keep(context, fits.fit(Indices(best % errors.cols(), best / errors.cols())));
  }
};

struct PopPls final : OperatorSearch {
  Names chosen;

  void learn(const Context& context, const Inputs& in) override {
    OperatorFits fits = begin(context, in, true);
    errors = Matrix::unset(std::ssize(lines), fits.components() + 1);
    Indices stages;
    Vector curve;
    for (Index count = 1; count <= fits.components(); ++count) {
      const Matrix tried = fits.errors([&](Index number) {
        Indices own = stages;
        own.push_back(number);
        return own;
      });
      for (Index number = 0; number < errors.rows(); ++number) {
        errors[number][0] = tried[number][0];
        errors[number][count] = tried[number][count];
      }
      stages.push_back(argmin(column_of(tried, count)));
      curve.push_back(tried[stages.back()][count]);
    }
    curve.insert(curve.begin(), errors[0][0]);
    stages.resize(argmin(curve));
    PlsFit fit = fits.fit(stages);
    chosen.clear();
    for (Index a = 0; a < fit.components; ++a) chosen.push_back(lines[stages[a]]);
    keep(context, std::move(fit));
  }
};

}  // namespace

void declare_operator_search(Registry& registry) {
  Declaration<AomPls> aom(registry, "aom_pls", "AOMPLS", Kind::kRegressor);
  aom.describe(
      "PLS on the best of a bank of linear preprocessing operators, chosen with the number of "
      "components by cross-validation. The coefficients apply to the raw spectra.",
      "Beurier et al. (2026)");
  OperatorSearch::declare(aom, "The cross-validated error with each operator.");
  aom.state("operator", &AomPls::chosen, {}, "The line that was chosen.");

  Declaration<PopPls> pop(registry, "pop_pls", "POPPLS", Kind::kRegressor);
  pop.describe(
      "PLS in which each component in turn takes the operator that cross-validates best. The "
      "coefficients apply to the raw spectra.",
      "Beurier et al. (2026)");
  OperatorSearch::declare(pop,
                          "The cross-validated error with each operator for the last component.");
  pop.state("operators", &PopPls::chosen, {}, "The line of each component.");
}

}  // namespace overtone
