// Selectors that change the PLS weights or the channels' scale, and keep what is not zero.

#include <algorithm>
#include <limits>

#include "core/real.h"
#include "core/statistics.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/importance.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

Subset positive(Span scores) { return reaching(scores, std::numeric_limits<double>::denorm_min()); }

/// For each threshold of a rule: the errors, and the model of all the rows.
struct CutModels {
  CutModels(SelectorRun& run, Rule rule, const Vector& thresholds) : fits(thresholds.size()) {
    require(!thresholds.empty(), "thresholds must not be empty");
    const auto describe = [&](Index i, Variant& variant) {
      variant.use_columns(0, run.x.cols);
      variant.rule = rule;
      variant.threshold = thresholds[i];
    };
    run.scorer.expect({.subsets = real(std::ssize(fits))});
    curves = run.scorer.curves(std::ssize(fits), describe);
    run.scorer.fit(std::ssize(fits), describe,
                   [&](Index i, PlsFit& own) { fits[i] = std::move(own); });
  }

  Matrix curves;
  std::vector<PlsFit> fits;
};

struct SoftThreshold final : SearchSelector {
  Vector thresholds{0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
  double threshold = 0;

  Chosen select(SelectorRun& run) override {
    const CutModels models(run, Rule::kSoftThreshold, thresholds);
    std::vector<Score> scores;
    for (Index i = 0; const PlsFit& fit : models.fits) {
      const Score score = scores.emplace_back(best_of(models.curves.row(i++)));
      run.history.add(positive(coefficient_sizes(fit, score.components)), score);
    }
    const Index best = lowest(scores);
    threshold = thresholds[best];
    return {run.history.best(), coefficient_sizes(models.fits[best], scores[best].components)};
  }
};

struct WvcThreshold final : ModelSelector {
  Vector thresholds{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
  std::optional<Index> min_selected;
  std::string mode = "loop";
  std::string reference = "mean";
  double factor = 1;
  double threshold = 0;

  bool standardises() const override { return true; }

  Chosen select(SelectorRun& run) override {
    settle_components(run);
    const Index asked_least = channel_count("min_selected", min_selected, 0, run.x.cols);
    Vector uncut = weighted_contribution(run.fit_all(count_), count_, true);
    const auto topped_up = [&](const Subset& subset, Index components) {
      Vector order = uncut;
      for (const int j : subset) order[j] = 2;
      return highest(order, std::max(std::ssize(subset), min_selected ? asked_least : components));
    };
    if (mode == "filter") {
      warn_if_set(run.context, *this, {"thresholds"}, "in the mode filter");
      threshold = factor * (reference == "mean" ? mean(uncut) : median(uncut));
      return {topped_up(reaching(uncut, threshold), count_), uncut};
    }

    warn_if_set(run.context, *this, {"reference", "factor"}, "in the mode loop");
    const CutModels models(run, Rule::kContribution, thresholds);
    std::vector<Score> scores;
    for (Index i = 0; const PlsFit& fit : models.fits) {
      const Span curve = models.curves.row(i++);
      const Score score =
          scores.emplace_back(asked_ ? Score{curve[count_], count_} : best_of(curve));
      const Vector cut = weighted_contribution(fit, score.components, true);
      run.history.add(topped_up(positive(cut), score.components), score);
    }
    const Index best = lowest(scores);
    threshold = thresholds[best];
    count_ = scores[best].components;
    return {run.history.best(), weighted_contribution(models.fits[best], count_, true)};
  }
};

struct Ipw final : SearchSelector {
  Index n_iterations = 10;
  std::optional<double> threshold;

  bool standardises() const override { return true; }

  Chosen select(SelectorRun& run) override {
    const double least = threshold.value_or(0.1 / real(run.x.cols));
    Vector importance(run.x.cols, 1.0);
    for (Index cycle = 0;; ++cycle) {
      Variant weighted{.columns = positive(importance)};
      for (const int j : weighted.columns) weighted.scale.push_back(importance[j]);
      const auto describe = [&](Index, Variant& variant) { variant = weighted; };
      const Score score = best_of(run.scorer.curves(1, describe).row(0));
      run.history.add(weighted.columns, score);
      if (cycle == n_iterations) return {std::move(weighted.columns), std::move(importance)};

      const PlsFit fit = run.scorer.fit(weighted);
      Vector sizes = coefficient_sizes(fit, score.components);
      for (std::size_t k = 0; k < sizes.size(); ++k)
        sizes[k] = fit.x_scale[k] > 0 ? sizes[k] / fit.x_scale[k] : 0;
      const double total = sum(sizes);
      for (Index k = 0, largest = argmax(sizes); total > 0 && k < std::ssize(sizes); ++k) {
        const double share = sizes[k] / total;
        importance[weighted.columns[k]] = share < least && k != largest ? 0 : share;
      }
      run.progress.report(run.context, real(cycle + 1) / real(n_iterations + 1));
    }
  }
};

}  // namespace

void declare_reweighting(Registry& registry) {
  Declaration<SoftThreshold> st(registry, "st_select", "SoftThresholdPLS", Kind::kSelector);
  st.describe("Shrinks each PLS weight vector towards zero, and keeps the channels that stay.",
              "Sæbø, Almøy, Aarøe and Aastveit (2008)");
  SoftThreshold::declare_components(st);
  st.parameter("thresholds", &SoftThreshold::thresholds,
               "The shrinkages to try, as shares of the largest weight.")
      .from_and_below(0, 1);
  Selector::declare(st, "The size of each coefficient of the best model.");
  st.state("threshold", &SoftThreshold::threshold, {}, "The shrinkage of lowest RMSECV.");

  Declaration<WvcThreshold> wvc(registry, "wvc_threshold_select", "WVCThreshold", Kind::kSelector);
  wvc.describe(
      "Within each component, drops the standardised channels of low weighted variable "
      "contribution.",
      "Lin, Hang, Zhuang and Zhang (2018)");
  WvcThreshold::declare_components(wvc);
  wvc.parameter("thresholds", &WvcThreshold::thresholds,
                "The cut-offs to try, as shares of the largest contribution.")
      .from_and_below(0, 1);
  wvc.parameter("min_selected", &WvcThreshold::min_selected,
                "A smaller set is topped up; none means the count of components.")
      .at_least(1);
  wvc.parameter("mode", &WvcThreshold::mode, "The mode filter cuts only the finished scores.")
      .one_of({"loop", "filter"});
  wvc.parameter("reference", &WvcThreshold::reference, "The score that a filter's cut is set by.")
      .one_of({"mean", "median"});
  wvc.parameter("factor", &WvcThreshold::factor, "A filter cuts at this multiple of the reference.")
      .at_least(0);
  Selector::declare(wvc, "WVC, as a share of the largest.");
  wvc.state("threshold", &WvcThreshold::threshold, {}, "The cut-off that was used.");

  Declaration<Ipw> ipw(registry, "ipw_select", "IPW", Kind::kSelector);
  ipw.describe(
      "Iterative predictor weighting: scales the standardised channels by their importance in "
      "the last model, until most have faded.",
      "Forina, Casolino and Pizarro Millán (1999)");
  Ipw::declare_components(ipw);
  ipw.parameter("n_iterations", &Ipw::n_iterations, "Cycles of fitting and weighting.")
      .between(1, 10000);
  ipw.parameter("threshold", &Ipw::threshold,
                "A smaller importance becomes zero; none means a tenth of the mean.")
      .from_and_below(0, 1);
  Selector::declare(ipw, "The final importances.");
}

}  // namespace overtone
