#include "backend/cpu/split_grams.h"

#include <cmath>

#include "backend/cpu/cross_products.h"
#include "backend/pls_cost.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

/// The listed rows, centred and multiplied by the roots of their weights. Empty weights are ones.
PanelSource weighted_rows(const Context& context, const PlsProblem& problem, const Indices& rows,
                          Span weights) {
  std::vector<const double*> addresses;
  Vector roots;
  for (const Index row : rows) {
    addresses.push_back(problem.x[row]);
    roots.push_back(weights.empty() ? 1 : std::sqrt(weights[row]));
  }
  return {std::ssize(rows), [&problem, &simd = kernels(context), addresses = std::move(addresses),
                             roots = std::move(roots)](Index first, Index count, Index column,
                                                       Index width, double* panel) {
            simd.pack_along_rows({&addresses[first], &roots[first], count}, column, width,
                                 &problem.origin[column], panel);
          }};
}

}  // namespace

SplitGrams::SplitGrams(const Context& context, const PlsProblem& problem)
    : matrices_(problem.plan.size()), factors_(problem.plan.size()) {
  const FoldPlan& plan = problem.plan;
  if (PlsCosts::keeps_fold_grams(problem)) {
    keep_folds(context, problem);
    return;
  }
  std::vector<PanelSource> sources;
  includes_held_out_ = problem.starts_from_totals();
  if (includes_held_out_) {
    sources.push_back(
        weighted_rows(context, problem, index_range(0, plan.rows()), problem.sample_weight));
  }
  for (Index s = 0; !includes_held_out_ && s < plan.size(); ++s) {
    const Vector weights = plan.train_weights(s, problem.sample_weight);
    sources.push_back(weighted_rows(context, problem, rows_with_weight(weights), weights));
  }
  stored_ = cross_products(context, problem.x.cols, sources);
  for (Index s = 0; s < plan.size(); ++s) {
    matrices_[s] = {stored_[includes_held_out_ ? 0 : s].data()};
    factors_[s] = {1};
  }
}

// Stores the total and, for each fold, a share of the total less that fold. If most splits hold out
// h folds the share is 1 / h, so that each is the sum of its h matrices and needs no further term.
void SplitGrams::keep_folds(const Context& context, const PlsProblem& problem) {
  const FoldPlan& plan = problem.plan;
  std::vector<PanelSource> sources;
  for (const Indices& rows : plan.folds()) {
    sources.push_back(weighted_rows(context, problem, rows, problem.sample_weight));
  }
  stored_ = cross_products(context, problem.x.cols, sources);

  Index pairs = 0;
  for (Index s = 0; s < plan.size(); ++s) pairs += plan.part_count(s) == 2 ? 1 : 0;
  const double share = 2 * pairs > plan.size() ? 0.5 : 1;
  const Kernels& simd = kernels(context);
  Storage total(stored_[0].size());
  const Index grain = row_grain(std::ssize(stored_));
  parallel_ranges(context, std::ssize(total), grain, [&](Index first, Index last) {
    std::fill_n(&total[first], last - first, 0.0);
    for (const Storage& fold : stored_) simd.add(last - first, 1, &fold[first], &total[first]);
    for (Storage& fold : stored_) {
      for (Index i = first; i < last; ++i) fold[i] = share * total[i] - fold[i];
    }
  });
  stored_.push_back(std::move(total));

  for (Index s = 0; s < plan.size(); ++s) {
    for (const Index fold : plan[s].held_out) {
      matrices_[s].push_back(stored_[fold].data());
      factors_[s].push_back(1);
    }
    if (const double rest = 1 - share * static_cast<double>(plan.part_count(s)); rest != 0) {
      matrices_[s].push_back(stored_.back().data());
      factors_[s].push_back(rest);
    }
  }
}

GramTerms SplitGrams::terms(Index split) const {
  return {matrices_[split].data(), factors_[split].data(),
          static_cast<int>(factors_[split].size())};
}

}  // namespace overtone::cpu
