#include "backend/cpu/split_grams.h"

#include <cmath>

#include "backend/cpu/cross_products.h"
#include "backend/pls_cost.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

/// The listed rows, centred and multiplied by the roots of their weights. Empty weights are ones.
PanelSource weighted_rows(const Context& context, const PlsProblem& problem, Indices rows,
                          Span weights) {
  Vector roots;
  for (const Index row : rows) roots.push_back(weights.empty() ? 1 : std::sqrt(weights[row]));
  Variant all;
  all.use_columns(0, problem.x.cols);
  const Index depth = std::ssize(rows);
  return {depth, [&problem, &simd = kernels(context), rows = std::move(rows),
                  roots = std::move(roots), columns = std::move(all.columns)](
                     Index first, Index count, Index column, Index width, Matrix& out) {
            FitTask part{};
            part.columns = columns.data() + column;
            part.width = part.length = static_cast<int>(width);
            for (Index i = 0; i < count; ++i) {
              simd.pack_row(part, problem.x[rows[first + i]], problem.origin.data() + column,
                            roots[first + i], out[i]);
            }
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
  includes_held_out_ = plan.is_partition();
  if (includes_held_out_) {
    sources.push_back(
        weighted_rows(context, problem, index_range(0, plan.rows()), problem.sample_weight));
  }
  for (Index s = 0; !includes_held_out_ && s < plan.size(); ++s) {
    const Vector weights = plan.train_weights(s, problem.sample_weight);
    sources.push_back(weighted_rows(context, problem, rows_with_weight(weights), weights));
  }
  stored_ = cross_products(context, problem.x.cols, Transpose::kYes, sources);
  for (Index s = 0; s < plan.size(); ++s) {
    matrices_[s] = {stored_[includes_held_out_ ? 0 : s].data()};
    factors_[s] = {1};
  }
}

// Stores the total and, for each fold, the total without it. Leaving out h folds is then the sum
// of their h matrices less h - 1 totals, which for the usual h = 1 is a single term.
void SplitGrams::keep_folds(const Context& context, const PlsProblem& problem) {
  const FoldPlan& plan = problem.plan;
  const Index p = problem.x.cols;
  std::vector<PanelSource> sources;
  for (const Indices& rows : plan.folds()) {
    sources.push_back(weighted_rows(context, problem, rows, problem.sample_weight));
  }
  stored_ = cross_products(context, p, Transpose::kYes, sources);

  const Kernels& simd = kernels(context);
  Matrix total = Matrix::unset(p, p);
  parallel_ranges(context, p, ceil_div(row_grain(p), 4), [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      std::fill_n(total[i], p, 0.0);
      for (const Matrix& fold : stored_) simd.add(i + 1, 1, fold[i], total[i]);
      for (Matrix& fold : stored_) {
        for (Index j = 0; j <= i; ++j) fold[i][j] = total[i][j] - fold[i][j];
      }
    }
  });
  stored_.push_back(std::move(total));

  for (Index s = 0; s < plan.size(); ++s) {
    for (const Index fold : plan[s].held_out) {
      matrices_[s].push_back(stored_[fold].data());
      factors_[s].push_back(1);
    }
    if (plan.part_count(s) != 1) {
      matrices_[s].push_back(stored_.back().data());
      factors_[s].push_back(static_cast<double>(1 - plan.part_count(s)));
    }
  }
}

GramTerms SplitGrams::terms(Index split) const {
  return {matrices_[split].data(), factors_[split].data(), static_cast<int>(factors_[split].size()),
          stored_[0].cols()};
}

}  // namespace overtone::cpu
