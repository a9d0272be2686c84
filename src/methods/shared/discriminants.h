#pragma once

// Normal laws for the classes, on a few columns of scores.

#include <optional>

#include "methods/shared/classes.h"

namespace overtone {

inline constexpr const char* kPriorsHelp =
    "The prior probability of each class, in sorted order; none means their shares in training.";

struct ClassMoments {
  ClassMoments(MatrixView scores, const Classes& classes);

  Vector counts;
  /// classes x components
  Matrix means;
  /// The cross-products of each class about its mean.
  std::vector<Matrix> scatters;
};

/// `given` over its sum, or else the shares of the counts.
Vector class_priors(const std::optional<Vector>& given, Span counts);

/// The Cholesky factor, unless a direction has next to none of the variance in `usual`.
std::optional<Matrix> covariance_factor(Matrix covariance, Span usual);

/// Each class's decision value is scores * weights' + offsets.
struct LinearRule {
  Matrix weights;
  Vector offsets;
};

/// Linear discriminant analysis. `variances` are those of the scores over all classes.
LinearRule linear_discriminant(const ClassMoments& moments, Span priors, Span variances);

}  // namespace overtone
