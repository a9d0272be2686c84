#include "engine/rows.h"
#include "methods/shared/held_out.h"
#include "methods/shared/latent_step.h"

namespace overtone {
namespace {

struct Pca final : LatentStep {
  Index n_components = 2;
  bool limits = true;
  double confidence = 0.95;
  std::optional<Index> cv;
  Index found = 0;
  Vector mean;
  Matrix components;
  Vector variances;
  Vector variance_ratios;
  std::optional<double> t2_limit;
  std::optional<double> q_limit;

  LatentSpace space() const override { return {mean, {}, components, components, variances}; }

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    auto [model, total, discarded] = principal_components(context, x, n_components);
    found = std::ssize(model.variances);
    require(found > 0, "all the spectra are the same");
    warn_of_shortfall(context, *this, n_components, found, x);
    mean = std::move(model.mean);
    components = std::move(model.rotations);
    variance_ratios = variances = model.variances;
    for (double& ratio : variance_ratios) ratio /= total;

    t2_limit = q_limit = std::nullopt;
    if (!limits) return;
    const Units units(in);
    Distances held_out = held_out_distances(context, x, units, cv, [&](const Indices& rows) {
      return principal_components(context, take_rows(context, x, rows), found).space;
    });
    t2_limit = distance_limit(std::move(held_out.t2), units, confidence);
    q_limit = distance_limit(std::move(held_out.q), units, confidence);
  }
};

}  // namespace

void declare_pca(Registry& registry) {
  Declaration<Pca> m(registry, "pca", "PCA", Kind::kTransformer);
  m.describe("Principal component analysis, with limits on T2 and Q from held-out samples.",
             "Pearson (1901); Hotelling (1933)");
  m.info.minimum_samples = 3;
  m.info.scans_spectra = true;
  m.info.example = {{"n_components", 5}};
  m.accepts_groups();
  m.parameter("n_components", &Pca::n_components,
              "Fitting stops, with a warning, at the rank of X.")
      .at_least(1);
  m.parameter("limits", &Pca::limits,
              "Find limits on T2 and Q, which takes another fit for each fold.");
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
