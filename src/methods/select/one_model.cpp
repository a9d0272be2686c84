// Selectors that score the channels from a single model of the whole spectrum.

#include <algorithm>

#include "core/real.h"
#include "core/statistics.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/importance.h"
#include "methods/shared/selector.h"

namespace overtone {
namespace {

constexpr const char* kTopKHelp = "If given, this many of the highest scores are kept.";

struct Ranker : ModelSelector {
  std::optional<Index> top_k;

  virtual Vector rate(const SelectorRun& run, const PlsFit& fit) = 0;
  /// The least score that passes, if there is such a rule.
  virtual std::optional<double> cutoff(const SelectorRun& /*run*/) const { return std::nullopt; }

  Chosen select(SelectorRun& run) override {
    Vector scores = rate(run, run.fit_all(settle_components(run)));
    if (top_k) warn_if_set(run.context, *this, {"threshold", "alpha"}, "when top_k is given");
    const std::optional<double> least = top_k ? std::nullopt : cutoff(run);
    Subset kept = least ? reaching(scores, *least) : run.cut_ranking(scores, top_k, run.progress);
    return {std::move(kept), std::move(scores)};
  }
};

struct Vip final : Ranker {
  double threshold = 1;

  Vector rate(const SelectorRun& /*run*/, const PlsFit& fit) override {
    return projection_importance(fit, count_);
  }
  // Channels that matter equally have a score of one, but for rounding.
  std::optional<double> cutoff(const SelectorRun& /*run*/) const override {
    return threshold * (1 - 1e-14);
  }
};

struct Coefficients final : Ranker {
  std::optional<double> threshold;
  bool standardize = false;

  Vector rate(const SelectorRun& /*run*/, const PlsFit& fit) override {
    Vector sizes = coefficient_sizes(fit, count_);
    for (std::size_t j = 0; standardize && j < sizes.size(); ++j)
      sizes[j] *= std::sqrt(fit.x_squares[j] / fit.freedom);
    return sizes;
  }
  std::optional<double> cutoff(const SelectorRun& /*run*/) const override { return threshold; }
};

struct SelectivityRatio final : Ranker {
  double threshold = 1;
  std::optional<double> alpha;

  Vector rate(const SelectorRun& /*run*/, const PlsFit& fit) override {
    return selectivity_ratio(fit, count_);
  }
  std::optional<double> cutoff(const SelectorRun& run) const override {
    if (!alpha) return threshold;
    warn_if_set(run.context, *this, {"threshold"}, "when alpha is given");
    require(run.x.rows > 3, "alpha needs at least 4 samples; got ", run.x.rows);
    return f_quantile(1 - *alpha, real(run.x.rows - 2), real(run.x.rows - 3));
  }
};

struct Smc final : Ranker {
  double alpha = 0.05;

  Vector rate(const SelectorRun& run, const PlsFit& fit) override {
    return multivariate_correlation(fit, count_, run.x.rows);
  }
  std::optional<double> cutoff(const SelectorRun& run) const override {
    return f_quantile(1 - alpha, 1, real(run.x.rows - 2));
  }
};

struct Wvc final : Ranker {
  bool normalize = true;

  bool standardises() const override { return true; }
  Vector rate(const SelectorRun& /*run*/, const PlsFit& fit) override {
    return weighted_contribution(fit, count_, normalize);
  }
};

struct HotellingWeights final : ModelSelector {
  Vector alphas{0.2, 0.15, 0.1, 0.05, 0.01};
  std::optional<Index> min_selected;

  /// The squared Mahalanobis distance of each channel's weights from their mean.
  static Vector distances(const Context& context, MatrixView weights) {
    const Matrix points = transposed(weights);
    const Svd parts = small_svd(centred(context, points, column_means(points)));
    Vector out(weights.cols, 0.0);
    for (Index a = 0; a < weights.rows && parts.values[a] > 1e-12; ++a) {
      for (Index j = 0; j < weights.cols; ++j)
        out[j] += real(weights.cols - 1) * parts.left[j][a] * parts.left[j][a];
    }
    return out;
  }

  Chosen select(SelectorRun& run) override {
    const double p = real(run.x.cols);
    const Index least = channel_count("min_selected", min_selected, 5, run.x.cols);
    require(!alphas.empty(), "alphas must not be empty");
    // Two points are always equally far from their mean.
    if (count_ = 1; !asked_ && run.x.cols < 3)
      return {column_range(0, run.x.cols), Vector(run.x.cols, (p - 1) / 2)};
    require(run.x.cols > asked_.value_or(1) + 1, "n_components must be at least 2 less than the ",
            run.x.cols, " feature(s) of X; got ", asked_.value_or(1));
    const PlsFit fit = run.fit_all(std::min(settle_components(run), run.x.cols - 2));
    count_ = std::max<Index>(fit.components, 1);
    Vector scores = distances(run.context, fit.weights.view().row_range(0, count_));

    std::vector<Subset> sets;
    for (const double alpha : alphas) {
      const double limit = (p - 1) * (p - 1) / p *
                           beta_quantile(1 - alpha, real(count_) / 2, (p - real(count_) - 1) / 2);
      sets.push_back(highest(scores, std::max(least, std::ssize(reaching(scores, limit)))));
    }
    for (Index i = 0; const Score score : run.scorer.score(sets)) run.history.add(sets[i++], score);
    return {run.history.best(), std::move(scores)};
  }
};

}  // namespace

void declare_one_model(Registry& registry) {
  Declaration<Vip> vip(registry, "variable_select_vip", "VIP", Kind::kSelector);
  vip.describe("Keeps the channels of high variable importance in projection.",
               "Wold, Johansson and Cocchi (1993)");
  vip.info.several_responses = true;
  Vip::declare_components(vip);
  vip.parameter("threshold", &Vip::threshold, "The least score that is kept.").at_least(0);
  declare_top_k(vip, kTopKHelp);
  Selector::declare(vip, "VIP. The mean of its square is one.");

  Declaration<Coefficients> coef(registry, "variable_select_coef", "Coefficients", Kind::kSelector);
  coef.describe("Keeps the channels with the largest PLS regression coefficients.",
                "Mehmood, Liland, Snipen and Sæbø (2012)");
  Coefficients::declare_components(coef);
  coef.parameter("threshold", &Coefficients::threshold,
                 "The least score that is kept; none keeps as many as give the lowest RMSECV.")
      .at_least(0);
  declare_top_k(coef, kTopKHelp);
  coef.parameter("standardize", &Coefficients::standardize,
                 "Multiply by each channel's standard deviation, for columns in different units.");
  Selector::declare(coef, "The size of each coefficient.");

  Declaration<SelectivityRatio> sr(registry, "variable_select_sr", "SelectivityRatio",
                                   Kind::kSelector);
  sr.describe("Keeps the channels whose variance lies mostly along the model's predictions.",
              "Rajalahti et al. (2009)");
  sr.info.example = {{"threshold", 0.3}};
  SelectivityRatio::declare_components(sr);
  sr.parameter("threshold", &SelectivityRatio::threshold, "The least score that is kept.")
      .at_least(0);
  sr.parameter("alpha", &SelectivityRatio::alpha,
               "If given, the threshold is the upper quantile of F(n - 2, n - 3) at this level.")
      .from_and_below(1e-12, 1);
  declare_top_k(sr, kTopKHelp);
  Selector::declare(sr, "The selectivity ratio: explained over residual variance.");

  Declaration<Smc> smc(registry, "smc_select", "SMC", Kind::kSelector);
  smc.describe(
      "Significance multivariate correlation: tests each channel's part along the regression "
      "vector.",
      "Tran, Afanador, Buydens and Blanchet (2014)");
  smc.info.example = {{"top_k", 20}};
  Smc::declare_components(smc);
  smc.parameter("alpha", &Smc::alpha, "The level of the test against F(1, n - 2).")
      .from_and_below(1e-12, 1);
  declare_top_k(smc, kTopKHelp);
  Selector::declare(smc, "The F values.");

  Declaration<Wvc> wvc(registry, "wvc_select", "WVC", Kind::kSelector);
  wvc.describe("Ranks the standardised channels by weighted variable contribution.",
               "Lin, Hang, Zhuang and Zhang (2018)");
  Wvc::declare_components(wvc);
  declare_top_k(wvc, kBestPrefixHelp);
  wvc.parameter("normalize", &Wvc::normalize, "Divide the scores by the largest.");
  Selector::declare(wvc, "WVC.");

  Declaration<HotellingWeights> t2(registry, "t2_select", "HotellingT2", Kind::kSelector);
  t2.describe("Keeps the channels whose PLS weights are outliers by Hotelling's T².",
              "Mehmood (2016)");
  HotellingWeights::declare_components(t2);
  t2.parameter("alphas", &HotellingWeights::alphas,
               "The levels to try. The set of lowest RMSECV is kept.")
      .from_and_below(1e-12, 1);
  t2.parameter("min_selected", &HotellingWeights::min_selected,
               "A smaller set is topped up; none means 5.")
      .at_least(1);
  Selector::declare(t2, "T².");
}

}  // namespace overtone
