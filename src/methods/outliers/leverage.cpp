#include <algorithm>

#include "methods/shared/limit_filter.h"

namespace overtone {
namespace {

struct Leverage final : PcaFilter {
  double multiplier = 2;
  Index samples = 0;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const LatentSpace found =
        principal_components(context, x, n_components.value_or(usual_components(x))).space;
    const Index rank = std::ssize(found.variances);
    // A tall matrix without full rank is treated like a wide one.
    const bool capped = !n_components && rank < x.cols;
    keep(context, found, capped ? std::min(rank, std::clamp<Index>(x.rows / 3, 2, 50)) : rank);
    samples = x.rows;
    limit = threshold.value_or(multiplier * static_cast<double>(used + 1) /
                               static_cast<double>(samples));
    if (limit >= 1) {
      warn(context, text("the limit of ", limit,
                         " is beyond any training sample's leverage; lower n_components"));
    }
  }

  Vector statistic(const Context& context, const Inputs& in) const override {
    Vector leverage = space().t2(context, in.X());
    const auto n = static_cast<double>(samples);
    for (double& value : leverage) value = 1 / n + value / (n - 1);
    return leverage;
  }
};

}  // namespace

void declare_leverage(Registry& registry) {
  Declaration<Leverage> m(registry, "filter_leverage", "LeverageFilter", Kind::kFilter);
  m.describe("Rejects samples with a large diagonal entry in the hat matrix.",
             "Hoaglin and Welsch (1978)");
  m.info.minimum_samples = 2;
  m.info.example = {{"n_components", 5}};
  m.parameter("multiplier", &Leverage::multiplier, "The limit, in mean training leverages.")
      .above(0)
      .any_size = true;
  m.parameter("threshold", &Leverage::threshold, "An absolute limit, in place of the multiplier.")
      .above(0)
      .any_size = true;
  m.parameter("n_components", &Leverage::n_components,
              "PCA scores to use. None means all, if X is tall and of full rank, and otherwise a "
              "third of the samples, from 2 to 50.")
      .at_least(1);
  m.runs_on_device();
  LimitFilter::declare(m, "Each sample's leverage.");
  PcaFilter::declare_components(m);
  m.state("n_samples", &Leverage::samples, {}, "The size of the training set.");
}

}  // namespace overtone
