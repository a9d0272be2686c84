#include "engine/latent_space.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "engine/linalg.h"
#include "engine/rows.h"

namespace overtone {
namespace {

/// Writes a spectrum's scaled residual and returns its T2. `scores` has room for each component.
double split_row(const LatentSpace& space, const VectorOps& ops, Span row, Vector& scores,
                 double* residual) {
  const Span left(residual, row.size());
  std::ranges::copy(row, residual);
  ops.add(-1, space.mean, residual);
  double t2 = 0;
  for (Index a = 0; a < std::ssize(scores); ++a) {
    scores[a] = ops.dot(left, space.rotations.row(a));
    t2 += scores[a] * scores[a] / space.variances[a];
  }
  for (Index a = 0; a < std::ssize(scores); ++a)
    ops.add(-scores[a], space.loadings.row(a), residual);
  for (std::size_t j = 0; j < space.scale.size(); ++j) residual[j] *= space.scale[j];
  return t2;
}

/// Sums of squares along the principal axes, and the first `count` axes. The smaller cross-product
/// matrix gives them several times faster than an SVD, unless some are too weak for it to resolve.
EigenPairs principal_axes(const Context& context, MatrixView x, Index count) {
  const bool tall = x.rows >= x.cols;
  EigenPairs pairs =
      symmetric_eigen(context, tall ? product(context, x, x, Transpose::kYes)
                                    : product(context, x, x, Transpose::kNo, Transpose::kYes));
  if (!(pairs.values[count - 1] > 1e-7 * pairs.values[0])) {
    Svd parts = svd(context, x);
    for (double& value : parts.values) value *= value;
    return {std::move(parts.values), std::move(parts.right)};
  }
  if (tall) return pairs;
  pairs.vectors = product(context, pairs.vectors.view().row_range(0, count), x);
  for (Index a = 0; a < count; ++a) {
    VectorOps(context).shift_and_scale(pairs.vectors.row(a), 0, 1 / std::sqrt(pairs.values[a]),
                                       pairs.vectors[a]);
  }
  return pairs;
}

}  // namespace

LatentSpace LatentSpace::of(const PlsFit& fit, Index components) {
  const Index count = std::min(components, fit.components);
  LatentSpace space{fit.x_mean, fit.x_scale, Matrix(fit.rotations.view().row_range(0, count)),
                    Matrix(fit.loadings.view().row_range(0, count))};
  for (Index a = 0; a < count; ++a) space.variances.push_back(fit.score_squares[a] / fit.freedom);
  return space;
}

Matrix LatentSpace::scores(const Context& context, MatrixView x) const {
  return project(context, x, mean, rotations);
}

Distances LatentSpace::distances(const Context& context, MatrixView x) const {
  const VectorOps ops(context);
  Distances out{Vector(x.rows), Vector(x.rows)};
  parallel_ranges(context, x.rows, row_grain(x.cols + rotations.size()),
                  [&](Index first, Index last) {
                    Vector own_scores(rotations.rows());
                    Vector residual(x.cols);
                    for (Index i = first; i < last; ++i) {
                      out.t2[i] = split_row(*this, ops, x.row(i), own_scores, residual.data());
                      out.q[i] = ops.dot(residual, residual);
                    }
                  });
  return out;
}

Vector LatentSpace::t2(const Context& context, MatrixView x) const {
  return distances(context, x).t2;
}

Matrix LatentSpace::t2_contributions(const Context& context, MatrixView x) const {
  Matrix whitened = scores(context, x);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index a = 0; a < whitened.cols(); ++a) whitened[i][a] /= variances[a];
  }
  Matrix out = combine(context, whitened, rotations);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j < x.cols; ++j) out[i][j] *= x[i][j] - mean[j];
  }
  return out;
}

Matrix LatentSpace::q_contributions(const Context& context, MatrixView x) const {
  const VectorOps ops(context);
  return map_rows(context, x.rows, x.cols, x.cols + rotations.size(), [&](Index i, double* out) {
    Vector own_scores(rotations.rows());
    split_row(*this, ops, x.row(i), own_scores, out);
    for (Index j = 0; j < x.cols; ++j) out[j] *= out[j];
  });
}

Distances pooled_distances(const Context& context, MatrixView x, const FoldPlan& plan,
                           const std::function<LatentSpace(Index split)>& model) {
  Distances out{Vector(x.rows), Vector(x.rows)};
  for (Index split = 0; split < plan.size(); ++split) {
    const Indices rows = plan.test_rows(split);
    const Distances own = model(split).distances(context, take_rows(x, rows));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      out.t2[rows[i]] = own.t2[i];
      out.q[rows[i]] = own.q[i];
    }
  }
  return out;
}

Index usual_components(MatrixView x) {
  return x.cols < x.rows - 1 ? x.cols : std::min(x.cols, std::clamp<Index>(x.rows / 3, 2, 50));
}

PrincipalComponents principal_components(const Context& context, MatrixView x, Index count) {
  const VectorOps ops(context);
  PrincipalComponents out{{.mean = column_means(x)}};
  LatentSpace& space = out.space;
  const Matrix gaps = centred(context, x, space.mean);
  const Span all(gaps.data(), gaps.size());
  const double squares = ops.dot(all, all);
  const double freedom = std::max(1.0, static_cast<double>(x.rows - 1));
  out.total_variance = squares / freedom;

  count = std::clamp<Index>(std::min(x.rows - 1, x.cols), 1, count);
  const EigenPairs axes = principal_axes(context, gaps, count);
  const double noise =
      kNoiseFloor * (squares + static_cast<double>(x.rows) * ops.dot(space.mean, space.mean));
  for (Index a = 0; a < count && axes.values[a] > noise; ++a) {
    space.variances.push_back(axes.values[a] / freedom);
  }
  for (Index a = std::ssize(space.variances); a < std::ssize(axes.values); ++a) {
    out.discarded.push_back(axes.values[a] > noise ? axes.values[a] / freedom : 0);
  }
  space.rotations = Matrix(axes.vectors.view().row_range(0, std::ssize(space.variances)));
  for (Index a = 0; a < space.rotations.rows(); ++a) {
    const Span axis = space.rotations.row(a);
    const double peak = std::ranges::max(axis, {}, [](double value) { return std::abs(value); });
    ops.shift_and_scale(axis, 0, std::copysign(1.0, peak), space.rotations[a]);
  }
  space.loadings = space.rotations;
  return out;
}

}  // namespace overtone
