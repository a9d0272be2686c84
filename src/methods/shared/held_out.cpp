#include "methods/shared/held_out.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "engine/rows.h"

namespace overtone {
namespace {

FoldPlan limit_folds(const Context& context, const Units& units, std::optional<Index> folds) {
  const Index count = settle_fold_count(folds.value_or(0), 10, units.count(), units.name);
  return FoldPlan::from_ids(
      random_folds(std::ssize(units.of_row), units.of_row, count, context.seed));
}

}  // namespace

Distances held_out_distances(const Context& context, MatrixView x, const Units& units,
                             std::optional<Index> folds,
                             const std::function<LatentSpace(const Indices& rows)>& learn) {
  const FoldPlan plan = limit_folds(context, units, folds);
  return pooled_distances(context, x, plan,
                          [&](Index split) { return learn(plan.train_rows(split)); });
}

double distance_limit(Vector held_out, const Units& units, double confidence) {
  const double independent = units.independent_count(held_out);
  std::ranges::sort(held_out);
  return held_out_limit(held_out, independent, confidence, 2);
}

double held_out_pca_limit(const Context& context, const Inputs& inputs, Index components,
                          Vector Distances::*distance, std::optional<Index> folds,
                          double confidence) {
  const MatrixView x = inputs.X();
  const Units units(inputs);
  const FoldPlan plan = limit_folds(context, units, folds);
  const double enough = std::round(50 / std::min(confidence, 1 - confidence));
  Vector held_out;
  Indices tested_units;
  for (Index split = 0;; ++split) {
    const LatentSpace space =
        principal_components(context, take_rows(context, x, plan.train_rows(split)), components)
            .space;
    const Indices rows = plan.test_rows(split);
    const Vector own = space.distances(context, take_rows(context, x, rows)).*distance;
    held_out.insert(held_out.end(), own.begin(), own.end());
    for (const Index row : rows) tested_units.push_back(units.of_row[row]);
    const Units tested(dense_codes(tested_units), units.name);
    if (split + 1 == plan.size() || static_cast<double>(tested.count()) >= enough) {
      return distance_limit(std::move(held_out), tested, confidence);
    }
  }
}

}  // namespace overtone
