#pragma once

#include <functional>

#include "backend/pls_problem.h"
#include "engine/projector.h"
#include "overtone/context.h"

namespace overtone {

/// Hotelling's T2 within a latent space, and the squared distance Q from it.
struct Distances {
  Vector t2;
  Vector q;
};

/// The part of a PLS or PCA model that describes spectra. Matrices are components x channels, in
/// the units of the spectra.
struct LatentSpace {
  Vector mean;
  /// What each channel's residual is multiplied by before it is squared; empty means ones.
  Vector scale;
  Matrix rotations;
  Matrix loadings;
  /// Of the training scores.
  Vector variances;

  /// From the first `components` of a fit, or as many as it has.
  static LatentSpace of(const PlsFit& fit, Index components);

  Matrix scores(const Context& context, MatrixView x) const;
  Distances distances(const Context& context, MatrixView x) const;
  /// The same bits as from `distances`, in half the time.
  Vector t2(const Context& context, MatrixView x) const;
  /// Each channel's share of a row's T2, or of its Q. Shares of T2 can be negative.
  Matrix t2_contributions(const Context& context, MatrixView x) const;
  Matrix q_contributions(const Context& context, MatrixView x) const;
};

/// A latent space that is ready for many calls. For one spectrum, packing it takes most of the
/// time.
struct PackedSpace {
  PackedSpace(const Context& context, const LatentSpace& space);
  Distances distances(const Context& context, MatrixView x) const;

  Projection projection;
  Residuals residuals;
  Vector variances;
};

/// Each row's distances from model(split), for the split of a partition that tests it.
Distances pooled_distances(const Context& context, MatrixView x, const FoldPlan& plan,
                           const std::function<LatentSpace(Index split)>& model);

struct PrincipalComponents {
  LatentSpace space;
  double total_variance = 0;
  /// The variances along all the other axes, in descending order. Those that rounding error hides
  /// are zero.
  Vector discarded;
};

/// How many components a distance uses unless told: every one of a tall matrix, and otherwise a
/// third of the samples, from 2 to 50.
Index usual_components(MatrixView x);

/// At most `count`, and fewer if that is the rank. Each has its largest loading positive. It
/// refuses what the common check of X would, so a method that calls it first need not scan X.
PrincipalComponents principal_components(const Context& context, MatrixView x, Index count);

}  // namespace overtone
