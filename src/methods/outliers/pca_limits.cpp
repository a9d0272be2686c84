#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "methods/shared/held_out.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/limit_filter.h"
#include "methods/shared/residual_limit.h"

namespace overtone {
namespace {

/// T2 or Q, with a limit for training rows and another for new ones.
struct PcaDistanceFilter : PcaFilter {
  double confidence = 0.95;
  std::string rule;
  std::optional<Index> cv;
  double training_limit = 0;

  Index wanted(MatrixView x) const { return std::min(n_components.value_or(10), x.rows - 2); }

  /// The parametric limits must be in place; another rule replaces them.
  void settle_limits(const Context& context, const Inputs& in, Vector Distances::*distance) {
    if (threshold) {
      warn_if_set(context, *this, {"confidence", "limit", "cv"}, "when threshold is given");
    } else if (rule != "held_out") {
      warn_if_set(context, *this, {"cv"}, "unless limit is 'held_out'");
    }
    training_statistic = statistic(context, in);
    if (threshold || rule == "percentile") {
      limit = training_limit = threshold ? *threshold : quantile(training_statistic, confidence);
    } else if (rule == "held_out") {
      limit = held_out_pca_limit(context, in, used, distance, cv, confidence);
    }
    judge_training(training_limit);
  }

  template <class Method>
  static void declare(Declaration<Method>& m, const char* components_help, const char* limit_help,
                      const char* statistic_help) {
    m.info.minimum_samples = 3;
    m.info.example = {{"n_components", 5}};
    m.accepts_groups();
    m.parameter("n_components", &Method::n_components, components_help).at_least(1);
    m.parameter("confidence", &Method::confidence, "The share of ordinary samples that is kept.")
        .strictly_between(0, 1);
    m.parameter("limit", &Method::rule, limit_help)
        .one_of({"parametric", "held_out", "percentile"});
    m.parameter("threshold", &Method::threshold, "A limit for all samples, in place of the rule.")
        .above(0);
    m.parameter("cv", &Method::cv,
                "Folds for the held-out limit; none means 10, or fewer for a small set. A large "
                "set tests only as many of them as put 50 samples beyond the limit.")
        .at_least(2);
    m.is_random();
    m.runs_on_device();
    LimitFilter::declare(m, statistic_help);
    m.state("training_threshold", &Method::training_limit, {},
            "The largest statistic that `fit_mask` keeps.");
    declare_count(m);
    declare_components(m);
    declare_training(m);
  }
};

struct PcaLeverage final : PcaDistanceFilter {
  PcaLeverage() { rule = "parametric"; }

  void learn(const Context& context, const Inputs& in) override {
    const LatentSpace found = principal_components(context, in.X(), wanted(in.X())).space;
    require(!found.variances.empty(), "all the spectra are the same");
    keep(context, found, std::ssize(found.variances), "the most that X supports");
    const auto n = static_cast<double>(in.X().rows);
    const auto k = static_cast<double>(used);
    training_limit = (n - 1) * (n - 1) / n * beta_quantile(confidence, k / 2, (n - k - 1) / 2);
    limit = k * (n * n - 1) / (n * (n - k)) * f_quantile(confidence, k, n - k);
    settle_limits(context, in, &Distances::t2);
  }

  Vector statistic(const Context& context, const Inputs& in) const override {
    return space().t2(context, in.X());
  }
};

struct PcaResidual final : PcaDistanceFilter {
  PcaResidual() { rule = "held_out"; }

  void learn(const Context& context, const Inputs& in) override {
    // One component more shows that something is left over.
    PrincipalComponents all = principal_components(context, in.X(), wanted(in.X()) + 1);
    const LatentSpace& found = all.space;
    require(!found.variances.empty(), "all the spectra are the same");
    keep(context, found, std::ssize(found.variances) - 1, "one below the rank of X");
    all.discarded.insert(all.discarded.begin(), found.variances.back());
    limit = training_limit = residual_limit(all.discarded, confidence);
    settle_limits(context, in, &Distances::q);
  }

  Vector statistic(const Context& context, const Inputs& in) const override {
    return space().distances(context, in.X()).q;
  }
};

void declare_t2(Declaration<PcaLeverage> m) {
  m.describe(
      "Rejects samples that are extreme within a PCA model, by Hotelling's T2. The training "
      "samples, in `fit_mask`, have a limit of their own.",
      "Hotelling (1931); Tracy, Young and Mason (1992)");
  PcaDistanceFilter::declare(
      m, "None means 10. There are at most as many as the rank, and two fewer than the samples.",
      "parametric: Beta for training samples and F for new ones, both exact for normal scores. "
      "held_out: for new samples, a quantile of cross-validated values instead. percentile: a "
      "quantile of the training values for both.",
      "Each sample's T2.");
}

void declare_q(Declaration<PcaResidual> m) {
  m.describe(
      "Rejects samples that a PCA model does not describe, by the sum of squared residuals Q. A "
      "model fits its training samples better than new ones, so by default the limit for new "
      "samples comes from held-out residuals. An outlier strong enough to get a component of its "
      "own shows in T2 instead.",
      "Jackson and Mudholkar (1979); Box (1954)");
  PcaDistanceFilter::declare(
      m, "None means 10. There are always fewer than the rank of X.",
      "held_out: Jackson and Mudholkar's limit (Box's where their exponent is not positive) for "
      "training samples, and a quantile of cross-validated residuals for new ones. parametric: "
      "the first for both. percentile: a quantile of the training residuals for both. The last "
      "two reject too many new samples unless the training set is large.",
      "Each sample's Q.");
}

}  // namespace

void declare_pca_limits(Registry& registry) {
  declare_t2({registry, "filter_x_outlier_pca_leverage", "PCALeverageFilter", Kind::kFilter});
  declare_q({registry, "filter_x_outlier_pca_residual", "PCAResidualFilter", Kind::kFilter});
}

}  // namespace overtone
