#include "core/statistics.h"
#include "engine/k_means.h"
#include "methods/shared/classes.h"
#include "methods/shared/splits.h"

namespace overtone {
namespace {

/// The row nearest to each centre. Two rows are equally far from their mean but for rounding, so
/// the first of those that nearly tie is taken.
Indices central_rows(const Clusters& clusters) {
  Indices central;
  for (const Indices& rows : Units(clusters.of_row, "cluster(s)").members()) {
    Index best = rows[0];
    for (const Index row : rows) {
      if (clusters.squares[row] < (1 - 1e-9) * clusters.squares[best]) best = row;
    }
    central.push_back(best);
  }
  return central;
}

struct KMeansSplit final : Splitter {
  double test_size = 0.25;
  std::optional<Index> n_components;
  Index n_init = 10;
  Index max_iter = 300;

  List split(const Context& context, const Inputs& in) const {
    const Units units(in);
    const Index k = training_count(test_size, units.count(), units.name);
    check_classes_can_be_split(in);
    Matrix own;
    const auto x = [&] { return own.empty() ? in.X() : own.view(); };
    if (n_components) own = principal_scores(context, in.X(), *n_components);
    if (units.count() < in.X().rows) own = units.means(x());

    const Indices seeds = k_means_seeds(context, x(), k, n_init);
    Clusters best;
    for (Index start = 0; start < n_init; ++start) {
      Clusters clusters = k_means(context, x(), std::span(seeds).subspan(start * k, k), max_iter);
      if (start == 0 || sum(clusters.squares) < sum(best.squares)) best = std::move(clusters);
    }
    if (!best.converged) {
      warn(context, text("the clusters were still changing after max_iter of ", max_iter));
    }
    return single_split(units, central_rows(best), SplitPart::kTrain);
  }
};

}  // namespace

void declare_cluster_split(Registry& registry) {
  Declaration<KMeansSplit> m(registry, "split_kmeans", "KMeansSplit", Kind::kSplitter);
  m.describe(
      "Makes as many k-means clusters as there are to be training samples, and trains on the "
      "sample nearest to each centre. Empty clusters are refilled, so the count is exact. Groups "
      "are clustered by their means.",
      "Næs (1987)");
  m.info.several_responses = true;
  m.info.may_be_missing = {"y"};
  m.accepts("y", "Only read to name a class that has one member.");
  declare_test_size(m, kShareOfUnits);
  m.parameter("n_components", &KMeansSplit::n_components,
              "Cluster this many PCA scores. None means the spectra themselves.")
      .at_least(1);
  m.parameter("n_init", &KMeansSplit::n_init,
              "How many k-means++ starts to try. The least sum of squares wins.")
      .between(1, 1000);
  m.parameter("max_iter", &KMeansSplit::max_iter,
              "The most of Lloyd's iterations from a start. 0 trains on the start itself.")
      .at_least(0);
  m.is_random();
  m.runs_on_device();
  declare_splitter(m);
}

}  // namespace overtone
