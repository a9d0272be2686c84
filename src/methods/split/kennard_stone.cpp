#include <algorithm>
#include <cmath>

#include "core/declaration.h"
#include "core/units.h"
#include "engine/latent_space.h"
#include "methods/shared/max_min.h"
#include "methods/shared/splits.h"

namespace overtone {
namespace {

struct KennardStone final : Step {
  double test_size = 0.25;
  std::string metric = "euclidean";
  std::optional<Index> n_components;

  void learn(const Context& /*context*/, const Inputs& /*in*/) override {}

  Matrix scores(const Context& context, MatrixView x) const {
    const LatentSpace space =
        principal_components(context, x, n_components.value_or(usual_components(x))).space;
    require(!space.variances.empty(), "all the spectra are the same");
    Matrix out = space.scores(context, x);
    for (Index i = 0; metric == "mahalanobis" && i < out.rows(); ++i) {
      for (Index a = 0; a < out.cols(); ++a) out[i][a] /= std::sqrt(space.variances[a]);
    }
    return out;
  }

  Indices selection_order(const Context& context, const Inputs& in) const {
    const Units units(in);
    const Index n = in.X().rows;
    const Index wanted =
        n - static_cast<Index>(std::ceil(test_size * static_cast<double>(n) - 1e-9));
    require(wanted >= 2 && wanted < n && units.count() >= 3, "test_size of ", test_size, " on ",
            units.count(), " ", units.name, " must leave at least 2 to train on and 1 to test");

    Matrix points;
    if (n_components || metric == "mahalanobis") points = scores(context, in.X());
    if (units.count() < n) points = units.means(points.empty() ? in.X() : points.view());
    const Indices picks = max_min_order(context, points.empty() ? in.X() : points.view(),
                                        std::min(wanted, units.count() - 1));

    const FoldPlan members = FoldPlan::from_ids(units.of_row, {Split{}});
    Indices rows;
    for (std::size_t i = 0; i < picks.size() && (i < 2 || std::ssize(rows) < wanted); ++i) {
      rows.insert(rows.end(), members.folds()[picks[i]].begin(), members.folds()[picks[i]].end());
    }
    return rows;
  }

  List split(const Context& context, const Inputs& in) const {
    Indices side(in.X().rows, 1);
    for (const Index row : selection_order(context, in)) side[row] = 0;
    return listed_splits(FoldPlan::from_ids(side, {{.held_out = {1}}}));
  }
};

}  // namespace

void declare_kennard_stone(Registry& registry) {
  Declaration<KennardStone> m(registry, "split_kennard_stone", "KennardStone", Kind::kSplitter);
  m.describe(
      "Picks a training set that spans the spectra; groups are picked whole, by their means. It "
      "takes the extremes, so the test error tends to be optimistic.",
      "Kennard and Stone (1969)");
  m.info.learns = false;
  m.accepts_groups();
  m.parameter("test_size", &KennardStone::test_size,
              "The share of samples left for testing, rounded up.")
      .strictly_between(0, 1);
  m.parameter("metric", &KennardStone::metric,
              "Mahalanobis distance is that between whitened PCA scores.")
      .one_of({"euclidean", "mahalanobis"});
  m.parameter("n_components", &KennardStone::n_components,
              "Measure on this many PCA scores. None means the spectra themselves, or for "
              "Mahalanobis distance as many as filter_leverage takes.")
      .at_least(1);
  m.runs_on_device();
  m.operation("split", &KennardStone::split, {}, "The training and test rows.");
  m.operation("selection_order", &KennardStone::selection_order, {"picks"},
              "The training rows in the order they were picked.");
}

}  // namespace overtone
