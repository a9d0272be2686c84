#include <algorithm>

#include "core/declaration.h"
#include "engine/latent_space.h"

namespace overtone {
namespace {

struct Leverage final : Step {
  double multiplier = 2;
  std::optional<double> threshold;
  std::optional<Index> n_components;
  Vector mean;
  Matrix components;
  Vector variances;
  Index samples = 0;
  double limit = 0;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    LatentSpace space =
        principal_components(context, x, n_components.value_or(usual_components(x))).space;
    const Index found = std::ssize(space.variances);
    if (n_components && found < *n_components) {
      warn(context, text("used ", found, " components, the rank of X, for the ", *n_components,
                         " asked for"));
    }
    // A tall matrix without full rank is treated like a wide one.
    const bool capped = !n_components && found < x.cols;
    const Index count = capped ? std::min(found, std::clamp<Index>(x.rows / 3, 2, 50)) : found;
    mean = std::move(space.mean);
    components = Matrix(space.rotations.view().row_range(0, count));
    variances.assign(space.variances.begin(), space.variances.begin() + count);
    samples = x.rows;
    limit = threshold.value_or(multiplier * static_cast<double>(count + 1) /
                               static_cast<double>(samples));
    if (limit >= 1) {
      warn(context, text("the limit of ", limit,
                         " is beyond any training sample's leverage; lower n_components"));
    }
  }

  Vector statistic(const Context& context, const Inputs& in) const {
    Vector leverage =
        LatentSpace{mean, {}, components, components, variances}.distances(context, in.X()).t2;
    const auto n = static_cast<double>(samples);
    for (double& value : leverage) value = 1 / n + value / (n - 1);
    return leverage;
  }

  Indices mask(const Context& context, const Inputs& in) const {
    Indices keep;
    for (const double value : statistic(context, in)) keep.push_back(value <= limit ? 1 : 0);
    return keep;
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
  m.state("threshold", &Leverage::limit, {}, "The largest leverage that is kept.");
  m.state("mean", &Leverage::mean, {"features"}, "The mean spectrum.");
  m.state("components", &Leverage::components, {"components", "features"}, "The principal axes.");
  m.state("explained_variance", &Leverage::variances, {"components"}, "Of the training scores.");
  m.state("n_samples", &Leverage::samples, {}, "The size of the training set.");
  m.operation("statistic", &Leverage::statistic, {"samples"}, "Each sample's leverage.");
  m.operation("mask", &Leverage::mask, {"samples"}, "Whether each sample is kept.");
}

}  // namespace overtone
