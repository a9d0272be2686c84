#include "engine/local_pls.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "core/real.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"

namespace overtone {
namespace {

constexpr double kBandwidth = 2;
/// A score below this share of the largest squared distance is rounding error.
constexpr double kWeakestScore = 1e-12;

/// The roots of the neighbours' weights, of unit length.
Vector root_weights(const VectorOps& ops, Span squares) {
  Vector roots(squares.size());
  std::ranges::transform(squares, roots.begin(), [](double square) { return std::sqrt(square); });
  const double deviation = std::sqrt(ops.squares_about(roots, ops.mean(roots)) /
                                     std::max(real(std::ssize(roots) - 1), 1.0));
  const double reach = std::max(2 * kBandwidth * deviation, 1e-200);
  ops.shift_and_scale(roots, std::ranges::min(roots), -1 / reach, roots.data());
  ops.exp(roots, roots.data());
  return unit(std::move(roots));
}

/// The first `count` of the rows that a split trains on.
Indices trained_on(const FoldPlan& plan, Index split, const Indices& rows, Index count) {
  Indices kept;
  for (const Index row : rows) {
    if (std::ranges::count(plan[split].held_out, plan.fold_of_row()[row]) == 0) kept.push_back(row);
    if (std::ssize(kept) == count) break;
  }
  return kept;
}

/// Where a fold's rows begin among a split's test rows, or -1.
Index first_place(const FoldPlan& plan, Index split, Index fold) {
  Index place = 0;
  for (const Index part : plan[split].held_out) {
    if (part == fold) return place;
    place += std::ssize(plan.folds()[part]);
  }
  return -1;
}

}  // namespace

Indices nearest_first(Span squares, Indices candidates, Index count) {
  const auto key = [&](Index i) { return std::pair(squares[i], i); };
  if (count < std::ssize(candidates)) {
    std::ranges::nth_element(candidates, candidates.begin() + count, {}, key);
    candidates.resize(count);
  }
  std::ranges::sort(candidates, {}, key);
  return candidates;
}

// Minus half the squared distances are the products of the spectra, but for terms that centring
// removes. Centring is then one more score to be orthogonal to: the roots of the weights.
Vector local_pls(const Context& context, MatrixView between, Span squares, Span y,
                 Index components) {
  const VectorOps ops(context);
  const Index k = between.rows;
  const Vector roots = root_weights(ops, squares);
  Vector left(k);
  for (Index i = 0; i < k; ++i) left[i] = roots[i] * y[i];
  Vector curve(components + 1, ops.dot(roots, left));
  ops.add(-curve[0], roots, left.data());

  // Each row ends with the sample's own score.
  Matrix scores = Matrix::unset(components + 1, k + 1);
  *std::ranges::copy(roots, scores[0]).out = 1;
  const double largest = std::max(std::ranges::max(between.row(0)), 1e-300);
  Vector direction(k);
  for (Index a = 1; a <= std::min(components, k - 1); ++a) {
    const double size = std::sqrt(ops.dot(left, left));
    if (!(size > 1e-150)) break;
    for (Index i = 0; i < k; ++i) direction[i] = roots[i] * left[i] * (1 / size);
    double* score = scores[a];
    for (Index i = 0; i < k; ++i)
      score[i] = roots[i] * ops.dot(between.row(i), direction) * (1 / largest);
    score[k] = ops.dot(squares, direction) / largest;
    const Span own = scores.row(a).first(k);
    for (Index b = 0; b < a; ++b)
      ops.add(-ops.dot(scores.row(b).first(k), own), scores.row(b), score);
    const double length = std::sqrt(ops.dot(own, own));
    if (!(length > kWeakestScore / real(k))) break;
    ops.shift_and_scale(scores.row(a), 0, 1 / length, score);
    const double loading = ops.dot(own, left);
    ops.add(-loading, own, left.data());
    // Rounding would otherwise bring back the mean, which the distances magnify.
    ops.add(-ops.dot(roots, left), roots, left.data());
    std::fill(curve.begin() + a, curve.end(), curve[a - 1] + loading * score[k]);
  }
  return curve;
}

std::vector<std::vector<Matrix>> local_pls_curves(const Context& context, MatrixView squares,
                                                  Span y, const FoldPlan& plan,
                                                  std::span<const Index> sizes, Index components) {
  std::vector<std::vector<Matrix>> curves(sizes.size());
  for (std::vector<Matrix>& own : curves) {
    for (Index s = 0; s < plan.size(); ++s) own.emplace_back(plan.test_count(s), components + 1);
  }
  const Index most = sizes.back();
  parallel_for(context, squares.rows, [&](Index row) {
    context.checkpoint();
    const Index fold = plan.fold_of_row()[row];
    const Index rank = std::ranges::find(plan.folds()[fold], row) - plan.folds()[fold].begin();
    Indices others = index_range(0, squares.rows);
    std::erase_if(others, [&](Index i) { return plan.fold_of_row()[i] == fold; });
    Indices ranked = nearest_first(squares.row(row), others, 2 * most);
    for (Index s = 0; s < plan.size(); ++s) {
      const Index first = first_place(plan, s, fold);
      if (first < 0) continue;
      Indices near = trained_on(plan, s, ranked, most);
      if (std::ssize(near) < most && ranked.size() < others.size()) {
        ranked = nearest_first(squares.row(row), others, squares.rows);
        near = trained_on(plan, s, ranked, most);
      }
      Matrix between = Matrix::unset(std::ssize(near), std::ssize(near));
      Vector own(near.size());
      Vector known(near.size());
      for (Index i = 0; i < between.rows(); ++i) {
        const double* source = squares[near[i]];
        std::ranges::transform(near, between[i], [&](Index j) { return source[j]; });
        own[i] = squares[row][near[i]];
        known[i] = y[near[i]];
      }
      for (std::size_t size = 0; size < sizes.size(); ++size) {
        const Index k = std::min(sizes[size], between.rows());
        std::ranges::copy(local_pls(context, {between.data(), k, k, between.cols()},
                                    Span(own).first(k), Span(known).first(k), components),
                          curves[size][s][first + rank]);
      }
    }
  });
  return curves;
}

}  // namespace overtone
