#include <algorithm>

#include "methods/shared/held_out.h"
#include "methods/shared/latent_step.h"

namespace overtone {
namespace {

/// A fold's leading axes lie, but for a trace, within this many further axes of the whole set. So
/// the folds are fitted on those scores, at a small part of the cost.
constexpr Index kSpareAxes = 40;

struct Pca final : LatentStep {
  Index n_components = 2;
  double confidence = 0.95;
  std::optional<Index> cv;
  Index found = 0;
  Vector mean;
  Matrix components;
  Vector variances;
  Vector variance_ratios;
  double t2_limit = 0;
  double q_limit = 0;

  LatentSpace space() const override { return {mean, {}, components, components, variances}; }

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const auto [wide, total] =
        principal_components(context, x, std::min(n_components, x.cols) + kSpareAxes);
    found = std::min(n_components, std::ssize(wide.variances));
    require(found > 0, "all the spectra are the same");
    report_shortfall(context, n_components, found, x);
    mean = wide.mean;
    components = Matrix(wide.rotations.view().row_range(0, found));
    variances.assign(wide.variances.begin(), wide.variances.begin() + found);
    variance_ratios = variances;
    for (double& ratio : variance_ratios) ratio /= total;
    set_limits(context, in, wide);
  }

  void set_limits(const Context& context, const Inputs& in, const LatentSpace& wide) {
    const Matrix scores = wide.scores(context, in.X());
    Distances held_out =
        held_out_distances(context, scores, in.groups(), cv, [&](const Indices& rows) {
          return principal_components(context, take_rows(scores, rows), found).space;
        });
    const Vector beyond = wide.distances(context, in.X()).q;
    for (std::size_t i = 0; i < beyond.size(); ++i) held_out.q[i] += beyond[i];
    t2_limit = distance_limit(std::move(held_out.t2), confidence);
    q_limit = distance_limit(std::move(held_out.q), confidence);
  }
};

}  // namespace

void declare_pca(Registry& registry) {
  Declaration<Pca> m(registry, "pca", "PCA", Kind::kTransformer);
  m.describe("Principal component analysis, with limits on T2 and Q from held-out samples.",
             "Pearson (1901); Hotelling (1933)");
  m.info.minimum_samples = 3;
  m.info.example = {{"n_components", 5}};
  m.accepts_groups();
  m.parameter("n_components", &Pca::n_components,
              "Fitting stops, with a warning, at the rank of X.")
      .at_least(1);
  m.parameter("confidence", &Pca::confidence, kConfidenceHelp).strictly_between(0, 1);
  m.parameter("cv", &Pca::cv, kLimitFoldsHelp).at_least(2);
  m.is_random();
  m.runs_on_device();
  m.state("n_components", &Pca::found, {}, "The number of components used.");
  m.state("mean", &Pca::mean, {"features"}, "The mean spectrum.");
  m.state("components", &Pca::components, {"components", "features"}, "The loadings.");
  m.state("explained_variance", &Pca::variances, {"components"}, "Of the training scores.");
  m.state("explained_variance_ratio", &Pca::variance_ratios, {"components"},
          "As a share of the total.");
  m.state("t2_limit", &Pca::t2_limit, {}, "The limit on T2 for new samples.");
  m.state("q_limit", &Pca::q_limit, {}, "The limit on Q for new samples.");
  LatentStep::declare(m);
}

}  // namespace overtone
