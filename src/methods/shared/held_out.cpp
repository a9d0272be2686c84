#include "methods/shared/held_out.h"

#include <algorithm>

#include "core/statistics.h"

namespace overtone {

Distances held_out_distances(const Context& context, MatrixView x, const Units& units,
                             std::optional<Index> folds,
                             const std::function<LatentSpace(const Indices& rows)>& learn) {
  const Index count = settle_fold_count(folds.value_or(0), 10, units.count(), units.name);
  const FoldPlan plan = FoldPlan::from_ids(random_folds(x.rows, units.of_row, count, context.seed));
  return pooled_distances(context, x, plan,
                          [&](Index split) { return learn(plan.train_rows(split)); });
}

double distance_limit(Vector held_out, const Units& units, double confidence) {
  const double independent = units.independent_count(held_out);
  std::ranges::sort(held_out);
  return held_out_limit(held_out, independent, confidence, 2);
}

}  // namespace overtone
