// Selectors that start from the whole spectrum and drop channels step by step.

#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/importance.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

/// Rates the channels from a fit at the best count, and drops the lowest `surplus(ratings)`.
Subset shave(SelectorRun& run, Index fewest, Vector (*rate)(const PlsFit&, Index),
             const std::function<Index(Span)>& surplus) {
  run.scorer.expect({.subsets = 12, .calls = 12});
  for (Subset current = column_range(0, run.x.cols);;) {
    const Score score = run.scorer.score(current);
    run.history.add(current, score);
    const Index size = std::ssize(current);
    if (size <= fewest) return run.history.best();
    const Vector ratings = rate(run.scorer.fit({.columns = current}), score.components);
    const Index left = std::max(fewest, size - std::max<Index>(surplus(ratings), 1));
    current = entries(current, highest(ratings, left));
    run.progress.report(run.context, 1 - real(left) / real(run.x.cols));
  }
}

struct Backward final : SearchSelector {
  std::string criterion = "cv";
  std::optional<Index> min_features;
  double threshold = 1;

  Chosen select(SelectorRun& run) override {
    const Index p = run.x.cols;
    const Index fewest = channel_count("min_features", min_features, run.components + 1, p);
    if (criterion == "vip") {
      return {shave(run, fewest, projection_importance, [&](Span vip) {
        return std::ssize(vip) - std::ssize(reaching(vip, threshold));
      })};
    }
    warn_if_set(run.context, *this, {"threshold"}, "with the criterion cv");
    run.eliminate(singles(column_range(0, p)), fewest, SelectorRun::Until::kFewest, run.progress);
    return {run.history.best()};
  }
};

Vector last_weight_sizes(const PlsFit& fit, Index count) {
  return magnitudes(fit.weights.row(std::clamp<Index>(fit.components, 1, count) - 1));
}

struct Shaving final : SearchSelector {
  std::string criterion = "sr";
  double fraction = 0.2;
  std::optional<Index> min_features;

  Chosen select(SelectorRun& run) override {
    const auto rate = criterion == "sr"     ? selectivity_ratio
                      : criterion == "vip"  ? projection_importance
                      : criterion == "coef" ? coefficient_sizes
                                            : last_weight_sizes;
    return {shave(run, channel_count("min_features", min_features, 2, run.x.cols), rate,
                  [&](Span all) { return std::llround(fraction * real(std::ssize(all))); })};
  }
};

}  // namespace

void declare_elimination(Registry& registry) {
  Declaration<Backward> bve(registry, "bve_select", "BackwardElimination", Kind::kSelector);
  bve.describe("Drops channels step by step, and returns the step of lowest RMSECV.",
               "Frank (1987); Fernández Pierna et al. (2009)");
  bve.info.example = {{"n_components", 4}, {"min_features", 95}};
  Backward::declare_components(bve);
  bve.parameter("criterion", &Backward::criterion,
                "A step drops the channel whose absence gives the lowest RMSECV, or all those of "
                "low VIP.")
      .one_of({"cv", "vip"});
  bve.parameter("min_features", &Backward::min_features,
                "Where to stop; none means one more than the components.")
      .at_least(1);
  bve.parameter("threshold", &Backward::threshold, "The least VIP that stays.").at_least(0);
  Selector::declare(bve);

  Declaration<Shaving> shaving(registry, "shaving_select", "Shaving", Kind::kSelector);
  shaving.describe(
      "Drops a share of the least important channels at each step, and returns the step of lowest "
      "RMSECV.",
      "Mehmood, Liland, Snipen and Sæbø (2012)");
  Shaving::declare_components(shaving);
  shaving
      .parameter("criterion", &Shaving::criterion,
                 "Selectivity ratio, VIP, or the size of the coefficient or of the last weight.")
      .one_of({"sr", "vip", "coef", "weight"});
  shaving.parameter("fraction", &Shaving::fraction, "The share that a step drops.")
      .strictly_between(0, 1);
  shaving.parameter("min_features", &Shaving::min_features, "Where to stop; none means 2.")
      .at_least(1);
  Selector::declare(shaving);
}

}  // namespace overtone
