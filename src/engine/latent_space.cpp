#include "engine/latent_space.h"

#include <algorithm>

#include "core/statistics.h"
#include "engine/column_spread.h"
#include "engine/principal_axes.h"
#include "engine/projector.h"
#include "engine/rows.h"

namespace overtone {
namespace {

void write_t2(MatrixView scores, Span variances, double* out) {
  for (Index i = 0; i < scores.rows; ++i) {
    double t2 = 0;
    for (Index a = 0; a < scores.cols; ++a) t2 += scores[i][a] * scores[i][a] / variances[a];
    out[i] = t2;
  }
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
  return scores_of(context, x, mean, rotations);
}

Distances LatentSpace::distances(const Context& context, MatrixView x) const {
  return PackedSpace(context, *this).distances(context, x);
}

PackedSpace::PackedSpace(const Context& context, const LatentSpace& space)
    : projection(context, space.mean, space.rotations),
      residuals(context, space.mean, space.loadings, space.scale),
      variances(space.variances) {}

Distances PackedSpace::distances(const Context& context, MatrixView x) const {
  Distances out{Vector(x.rows), Vector(x.rows)};
  projection.for_scores(context, x, [&](Index first, MatrixView own) {
    write_t2(own, variances, &out.t2[first]);
    residuals.squares(x.row_range(first, own.rows), own, &out.q[first]);
  });
  return out;
}

Vector LatentSpace::t2(const Context& context, MatrixView x) const {
  Vector out(x.rows);
  for_scores(context, x, mean, rotations,
             [&](Index first, MatrixView own) { write_t2(own, variances, &out[first]); });
  return out;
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
  Matrix out = Matrix::unset(x.rows, x.cols);
  const Residuals residuals(context, mean, loadings);
  for_scores(context, x, mean, rotations, [&](Index first, MatrixView own) {
    residuals.write(x.row_range(first, own.rows), own, out[first]);
    for (Index i = first; i < first + own.rows; ++i) {
      for (std::size_t j = 0; j < scale.size(); ++j) out[i][j] *= scale[j];
      for (Index j = 0; j < x.cols; ++j) out[i][j] *= out[i][j];
    }
  });
  return out;
}

Distances pooled_distances(const Context& context, MatrixView x, const FoldPlan& plan,
                           const std::function<LatentSpace(Index split)>& model) {
  Distances out{Vector(x.rows), Vector(x.rows)};
  for (Index split = 0; split < plan.size(); ++split) {
    const Indices rows = plan.test_rows(split);
    const Distances own = model(split).distances(context, take_rows(context, x, rows));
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
  ColumnSpread spread = column_spread(context, x);
  count = std::clamp<Index>(std::min(x.rows - 1, x.cols), 1, count);
  Axes axes = principal_axes(context, x, spread.mean, {.count = count, .noise = spread.noise});
  const double freedom = std::max(1.0, static_cast<double>(x.rows - 1));
  for (double& squares : axes.squares) squares /= freedom;
  for (double& squares : axes.discarded) squares /= freedom;
  return {{std::move(spread.mean), {}, axes.directions, axes.directions, std::move(axes.squares)},
          sum(spread.squares) / freedom,
          std::move(axes.discarded)};
}

}  // namespace overtone
