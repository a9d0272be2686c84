#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "engine/min_covariance.h"
#include "engine/rows.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/limit_filter.h"

namespace overtone {
namespace {

struct MahalanobisFilter : PcaFilter {
  double confidence = 0.975;

  void learn_space_and_limit(const Context& context, MatrixView x, Index most_components) {
    if (threshold) warn_if_set(context, *this, {"confidence"}, "when threshold is given");
    learn_components(context, x, std::clamp<Index>(x.rows / 3, 2, most_components));
    limit =
        threshold.value_or(std::sqrt(chi_squared_quantile(confidence, static_cast<double>(used))));
  }

  Vector global_h(const Context& context, const Inputs& in) const {
    Vector values = statistic(context, in);
    for (double& value : values) value *= value / static_cast<double>(variances.size());
    return values;
  }

  template <class Method>
  static void declare(Declaration<Method>& m, const char* components_help) {
    m.info.minimum_samples = 2;
    m.info.example = {{"n_components", 5}};
    m.parameter("n_components", &Method::n_components, components_help).at_least(1);
    m.parameter("confidence", &Method::confidence,
                "The limit on the squared distance is this quantile of chi-squared.")
        .strictly_between(0, 1);
    m.parameter("threshold", &Method::threshold,
                "A limit on the distance, in place of the confidence.")
        .above(0);
    LimitFilter::declare(m, "Each sample's distance, not squared.");
    m.operation("global_h", &Method::global_h, {"samples"},
                "The squared distance over the number of components. Its customary limit is 3.");
    declare_count(m);
    declare_components(m);
    declare_training(m);
  }
};

struct Classical final : MahalanobisFilter {
  void learn(const Context& context, const Inputs& in) override {
    learn_space_and_limit(context, in.X(), 50);
    training_statistic = statistic(context, in);
    judge_training(limit);
    const auto n = static_cast<double>(in.X().rows);
    if (limit >= (n - 1) / std::sqrt(n)) {
      warn(context, text("the limit of ", limit, " is beyond the distance that any of ",
                         in.X().rows, " training samples can have"));
    }
  }

  Vector statistic(const Context& context, const Inputs& in) const override {
    Vector distances = space().t2(context, in.X());
    for (double& value : distances) value = std::sqrt(value);
    return distances;
  }
};

struct Robust final : MahalanobisFilter {
  std::optional<double> support_fraction;
  Vector location;
  Matrix covariance;
  Matrix whitening;
  Indices support;

  void learn(const Context& context, const Inputs& in) override {
    const Index n = in.X().rows;
    learn_space_and_limit(context, in.X(), 20);
    const auto asked = static_cast<Index>(support_fraction.value_or(0) * static_cast<double>(n));
    const Index size = std::max(asked, (n + used + 1) / 2);
    const Matrix scores = space().scores(context, in.X());
    RobustCovariance found = min_covariance_determinant(context, scores, variances, size);
    if (found.singular) {
      warn(context, text("at least ", size, " of the ", n, " samples span fewer than the ", used,
                         " components, so the others are far away; lower n_components or raise "
                         "support_fraction"));
    }
    location = std::move(found.location);
    covariance = std::move(found.covariance);
    whitening = std::move(found.whitening);
    support.assign(n, 0);
    for (const Index row : found.support) support[row] = 1;
    training_statistic = distances(context, scores);
    judge_training(limit);
  }

  Vector distances(const Context& context, MatrixView scores) const {
    const VectorOps ops(context);
    const Matrix white = project(context, scores, location, whitening);
    Vector out(scores.rows);
    for (Index i = 0; i < scores.rows; ++i) out[i] = std::sqrt(ops.dot(white.row(i), white.row(i)));
    return out;
  }

  Vector statistic(const Context& context, const Inputs& in) const override {
    return distances(context, space().scores(context, in.X()));
  }
};

void declare_classical(Declaration<Classical> m) {
  m.describe(
      "Rejects samples far from the mean by Mahalanobis distance, on PCA scores and with the "
      "sample covariance (divisor n - 1). The limit assumes normal scores and many samples for "
      "each component, and otherwise rejects more than the stated share.",
      "Mahalanobis (1936)");
  MahalanobisFilter::declare(
      m, "PCA scores to use. None means a third of the samples, from 2 to 50, up to the rank.");
  m.runs_on_device();
}

void declare_robust(Declaration<Robust> m) {
  m.describe(
      "Rejects samples by their distance from the reweighted minimum covariance determinant "
      "estimate of the PCA scores, which a cluster of outliers cannot mask. It is found by "
      "FAST-MCD, with nested subsets above 600 samples. The PCA itself is not robust. The "
      "limit assumes normal scores and many samples for each component; of a varied set of real "
      "spectra it can reject a third or more.",
      "Rousseeuw (1984); Rousseeuw and Van Driessen (1999)");
  MahalanobisFilter::declare(
      m, "PCA scores to use. None means a third of the samples, from 2 to 20, up to the rank.");
  m.parameter("support_fraction", &Robust::support_fraction,
              "The share of samples in the raw estimate. There are never fewer than (samples + "
              "components + 1) / 2, which is what none means.")
      .above_and_at_most(0, 1);
  m.is_random();
  m.runs_on_device();
  m.state("location", &Robust::location, {"components"}, "The robust mean of the scores.");
  m.state("covariance", &Robust::covariance, {"components", "components"},
          "The robust covariance of the scores.");
  m.state("whitening", &Robust::whitening, {"components", "components"},
          "The inverse of the covariance's lower Cholesky factor.");
  m.state("support", &Robust::support, {"training samples"},
          "The training samples whose covariance has the least determinant found.")
      .type = "flags";
}

}  // namespace

void declare_mahalanobis(Registry& registry) {
  declare_classical({registry, "filter_x_outlier_mahalanobis", "MahalanobisFilter", Kind::kFilter});
  declare_robust(
      {registry, "filter_x_outlier_robust_mahalanobis", "RobustMahalanobisFilter", Kind::kFilter});
}

}  // namespace overtone
