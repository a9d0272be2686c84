#include <algorithm>

#include "engine/isolation_trees.h"
#include "methods/shared/limit_filter.h"

namespace overtone {
namespace {

/// Samples in all the trees together. A tree has at most two nodes for each.
constexpr Index kMostSamples = 20'000'000;

struct IsolationForest final : LimitFilter {
  double contamination = 0.1;
  Index n_estimators = 100;
  std::optional<Index> max_samples;
  Index used = 0;
  Indices roots;
  Indices children;
  Indices columns;
  Vector values;
  IsolationScorer scorer;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    used = std::min(max_samples.value_or(256), x.rows);
    if (max_samples && used < *max_samples) {
      warn(context,
           text("used all ", used, " samples for each tree, for the ", *max_samples, " asked for"));
    }
    require(n_estimators <= kMostSamples / used, "n_estimators times max_samples must be at most ",
            kMostSamples, "; got ", n_estimators, " and ", used);
    IsolationTrees trees = grow_isolation_trees(context, x, n_estimators, used);
    scorer = IsolationScorer(trees, used, x.cols);
    roots = std::move(trees.roots);
    children = std::move(trees.children);
    columns = std::move(trees.columns);
    values = std::move(trees.values);
    training_statistic = statistic(context, in);
    reject_share(contamination);
  }

  void finish_loading() override {
    scorer = IsolationScorer({roots, children, columns, values}, used, n_features());
  }

  Vector statistic(const Context& context, const Inputs& in) const override {
    return scorer.scores(context, in.X());
  }
};

}  // namespace

void declare_isolation_forest(Registry& registry) {
  using Method = IsolationForest;
  Declaration<Method> m(registry, "filter_x_outlier_isolation_forest", "IsolationForestFilter",
                        Kind::kFilter);
  m.describe(
      "Rejects samples that few random cuts of single channels set apart from the rest. On raw "
      "spectra it mostly sees the overall level, so correct scatter first.",
      "Liu, Ting and Zhou (2008)");
  m.info.minimum_samples = 2;
  m.parameter("contamination", &Method::contamination, kContaminationHelp).between(0, 0.5);
  m.parameter("n_estimators", &Method::n_estimators, "The number of trees.").between(1, 100'000);
  m.parameter("max_samples", &Method::max_samples,
              "Samples drawn for each tree. None means 256, or all of a smaller set.")
      .at_least(2);
  m.is_random();
  LimitFilter::declare(m, "The anomaly score, from 0 to 1. Ordinary samples have 0.5 or less.");
  m.info.scans_spectra = true;
  for (OperationInfo& operation : m.info.operations) operation.scans_spectra = true;
  m.state("max_samples", &Method::used, {}, "The number of samples in each tree.");
  m.state("roots", &Method::roots, {"trees"}, "Each tree's first node.");
  m.state("node_children", &Method::children, {"nodes"},
          "The node for values up to the cut, which that for the others follows; -1 at a leaf.");
  m.state("node_columns", &Method::columns, {"nodes"}, "The channel that is cut; 0 at a leaf.");
  m.state("node_values", &Method::values, {"nodes"}, "The cut, or a leaf's path length.");
  LimitFilter::declare_training(m);
}

}  // namespace overtone
