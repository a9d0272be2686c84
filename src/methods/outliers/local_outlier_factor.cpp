#include <algorithm>

#include "core/checks.h"
#include "engine/neighbours.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/limit_filter.h"

namespace overtone {
namespace {

struct LocalOutlierFactor final : LimitFilter {
  std::optional<Index> n_neighbors;
  double contamination = 0.1;
  Index used = 0;
  Matrix spectra;
  Vector radii;
  Vector densities;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    if (threshold) warn_if_set(context, *this, {"contamination"}, "when threshold is given");
    used = std::min(n_neighbors.value_or(20), x.rows - 1);
    if (n_neighbors && used < *n_neighbors) {
      warn(context, text("used ", used, " neighbors, all the other samples, for the ", *n_neighbors,
                         " asked for"));
    }
    const Neighbours near = nearest_other_rows(context, x, used);
    spectra = Matrix(x);
    radii = column_of(near.distances, used - 1);
    if (const Index repeated = std::ranges::count(radii, 0.0); repeated > 0) {
      warn(context, text(repeated, " samples equal all their ", used,
                         " neighbors, so that others near them get huge factors; raise "
                         "n_neighbors or drop the copies"));
    }
    densities.resize(x.rows);
    for (Index i = 0; i < x.rows; ++i) densities[i] = density(near, i);
    training_statistic = factors(near);
    reject_share(contamination);
  }

  void finish_loading() override {
    require(used >= 1 && used < spectra.rows(), "n_neighbors is ", used, " for ", spectra.rows(),
            " training samples");
    check_finite({}, spectra, "spectra");
  }

  double density(const Neighbours& near, Index row) const {
    double reach = 0;
    for (Index j = 0; j < used; ++j) {
      reach += std::max(near.distances[row][j], radii[near.of(row)[j]]);
    }
    return 1 / (reach / static_cast<double>(used) + 1e-10);
  }

  Vector factors(const Neighbours& near) const {
    Vector out(near.distances.rows());
    for (Index i = 0; i < std::ssize(out); ++i) {
      double around = 0;
      for (const Index other : near.of(i)) around += densities[other];
      out[i] = around / static_cast<double>(used) / density(near, i);
    }
    return out;
  }

  Vector statistic(const Context& context, const Inputs& in) const override {
    return factors(nearest_rows(context, spectra, in.X(), used));
  }
};

}  // namespace

void declare_local_outlier_factor(Registry& registry) {
  using Method = LocalOutlierFactor;
  Declaration<Method> m(registry, "filter_x_outlier_lof", "LocalOutlierFactorFilter",
                        Kind::kFilter);
  m.describe(
      "Rejects samples that lie in a sparser region than their nearest neighbors do, by Euclidean "
      "distance. In `fit_mask` a sample is not its own neighbor; `mask` takes every sample as new. "
      "The fitted filter, and its file, hold all the training spectra.",
      "Breunig, Kriegel, Ng and Sander (2000)");
  m.info.minimum_samples = 2;
  m.parameter("n_neighbors", &Method::n_neighbors, "None means 20, or fewer for a small set.")
      .at_least(1);
  m.parameter("contamination", &Method::contamination, kContaminationHelp).between(0, 0.5);
  m.parameter("threshold", &Method::threshold,
              "A limit on the factor, such as 1.5, in place of the contamination.")
      .above(0);
  LimitFilter::declare(m, "The local outlier factor, which is near 1 inside a cluster.");
  m.state("n_neighbors", &Method::used, {}, "The number of neighbors used.");
  m.state("spectra", &Method::spectra, {"training samples", "features"}, "The training spectra.");
  m.state("radii", &Method::radii, {"training samples"},
          "Each one's distance to its farthest neighbor.");
  m.state("densities", &Method::densities, {"training samples"},
          "One over the sum of 1e-10 and the mean reachability distance.");
  LimitFilter::declare_training(m);
}

}  // namespace overtone
