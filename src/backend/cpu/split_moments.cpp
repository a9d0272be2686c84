#include "backend/cpu/split_moments.h"

#include "core/parallel.h"
#include "core/statistics.h"

namespace overtone::cpu {
namespace {

struct Anchor {
  Span x;
  Span y;
};

void add_rows(const Kernels& simd, const PlsProblem& problem, std::span<const Index> rows,
              Span weights, Anchor anchor, SumsAt<double> sums) {
  std::vector<const double*> addresses;
  Vector own_weights;
  Vector responses;
  addresses.reserve(rows.size());
  own_weights.reserve(rows.size());
  responses.reserve(rows.size() * sums.responses);
  for (const Index row : rows) {
    const double weight = weights.empty() ? 1 : weights[row];
    if (weight == 0) continue;
    addresses.push_back(problem.x[row]);
    own_weights.push_back(weight);
    sums.weight() += weight;
    sums.rows() += 1;
    for (Index r = 0; r < sums.responses; ++r) {
      const double gap = problem.y[row][r] - anchor.y[r];
      responses.push_back(gap);
      sums.y()[r] += weight * gap;
      sums.y_squares()[r] += weight * gap * gap;
    }
  }
  simd.accumulate({addresses.data(), own_weights.data(), std::ssize(addresses)}, anchor.x.data(),
                  responses.data(), sums);
}

/// A block for sums_at. `weights` has an entry for every row of the data, or none.
Vector sum_rows(const Context& context, const PlsProblem& problem, std::span<const Index> rows,
                Span weights, Anchor anchor) {
  const Kernels& simd = kernels(context);
  const Index count = std::ssize(rows);
  const Index chunk = std::max(row_grain(problem.x.cols), ceil_div(count, 64));
  std::vector<Vector> parts(std::max<Index>(ceil_div(count, chunk), 1),
                            Vector(sums_at(problem, nullptr).length(), 0.0));
  parallel_ranges(context, count, chunk, [&](Index first, Index last) {
    add_rows(simd, problem, rows.subspan(first, last - first), weights, anchor,
             {parts[first / chunk].data(), problem.x.cols, problem.y.cols});
  });
  for (std::size_t i = 1; i < parts.size(); ++i) {
    simd.add(std::ssize(parts[0]), 1, parts[i].data(), parts[0].data());
  }
  return std::move(parts[0]);
}

/// Whether centring, or taking folds off `source`, left few digits of some sum of squares.
bool cancelled(Moments moments, Sums source) {
  const auto lost = [&](double kept, double before, double mean) {
    return kept < 1e-4 * before && before > kNoiseFloor * source.weight() * mean * mean;
  };
  bool any = moments.weight() < 1e-4 * source.weight();
  for (Index j = 0; j < moments.p; ++j) {
    any = any || lost(moments.squares()[j], source.x_squares()[j], moments.mean()[j]);
  }
  for (Index r = 0; r < moments.responses; ++r) {
    any = any || lost(moments.y_squares()[r], source.y_squares()[r], moments.y_mean()[r]);
  }
  return any;
}

/// Sums about one of the training rows, in which a constant column is exactly zero.
Vector about_own_row(const Context& context, const PlsProblem& problem, Index split) {
  const Vector weights = problem.plan.train_weights(split, problem.sample_weight);
  const Index heaviest = argmax(weights);
  const Anchor anchor{problem.x.row(heaviest), problem.y.row(heaviest)};
  const Vector sums = sum_rows(context, problem, rows_with_weight(weights), weights, anchor);
  Vector shift(problem.x.cols);
  for (Index j = 0; j < problem.x.cols; ++j) shift[j] = anchor.x[j] - problem.origin[j];
  return centre_sums(problem, sums_at(problem, sums.data()), shift, anchor.y);
}

Vector centre_with_care(const Context& context, const PlsProblem& problem, Index split, Sums sums,
                        Sums source) {
  Vector block = centre_sums(problem, sums, {}, problem.y_origin);
  if (cancelled(moments_at(problem, block.data()), source)) {
    block = about_own_row(context, problem, split);
  }
  const MomentsAt<double> moments{block.data(), sums.p, sums.responses};
  std::copy_n(source.x_squares(), sums.p, moments.spread());
  return block;
}

}  // namespace

SplitMoments::SplitMoments(const Context& context, const PlsProblem& problem)
    : problem_(problem), blocks_(problem.plan.size()) {
  if (problem.plan.is_partition()) {
    from_folds(context);
    return;
  }
  if (problem.lists_most_rows) {
    from_total(context);
    return;
  }
  parallel_for(context, problem.plan.size(), [&](Index split) {
    const Vector weights = problem.plan.train_weights(split, problem.sample_weight);
    const Vector block = sum_rows(context, problem, rows_with_weight(weights), weights,
                                  {problem.origin, problem.y_origin});
    const Sums sums = sums_at(problem, block.data());
    blocks_[split] = centre_with_care(context, problem, split, sums, sums);
  });
}

void SplitMoments::from_total(const Context& context) {
  const auto sum = [&](const Indices& rows) {
    return sum_rows(context, problem_, rows, problem_.sample_weight,
                    {problem_.origin, problem_.y_origin});
  };
  const Vector total = sum(index_range(0, problem_.x.rows));
  parallel_for(context, problem_.plan.size(), [&](Index split) {
    Vector rest = sum(problem_.plan.untrained_rows(split));
    for (std::size_t i = 0; i < rest.size(); ++i) rest[i] = total[i] - rest[i];
    blocks_[split] = centre_with_care(context, problem_, split, sums_at(problem_, rest.data()),
                                      sums_at(problem_, total.data()));
  });
}

void SplitMoments::from_folds(const Context& context) {
  const FoldPlan& plan = problem_.plan;
  const Kernels& simd = kernels(context);
  const Index folds = std::ssize(plan.folds());
  const Index length = sums_at(problem_, nullptr).length();
  std::vector<Vector> fold_sums(folds);
  // Threads share the rows of large folds, and take small ones whole.
  const Index fold_size = ceil_div(problem_.x.size(), folds);
  const Index grain = fold_size > (1 << 21) ? folds : row_grain(fold_size);
  parallel_ranges(context, folds, grain, [&](Index first, Index last) {
    for (Index fold = first; fold < last; ++fold) {
      fold_sums[fold] = sum_rows(context, problem_, plan.folds()[fold], problem_.sample_weight,
                                 {problem_.origin, problem_.y_origin});
    }
  });
  Vector total(length, 0.0);
  for (const Vector& sums : fold_sums) simd.add(length, 1, sums.data(), total.data());

  parallel_ranges(context, plan.size(), row_grain(4 * length), [&](Index first, Index last) {
    for (Index split = first; split < last; ++split) {
      Vector rest = total;
      for (const Index fold : plan[split].held_out) {
        simd.add(length, -1, fold_sums[fold].data(), rest.data());
      }
      blocks_[split] = centre_with_care(context, problem_, split, sums_at(problem_, rest.data()),
                                        sums_at(problem_, total.data()));
    }
  });
}

}  // namespace overtone::cpu
