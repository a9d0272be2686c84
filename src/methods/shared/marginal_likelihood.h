#pragma once

#include "methods/shared/newton.h"

namespace overtone {

/// The covariance signal * exp(-d^2 / (2 length^2)), plus noise on the diagonal.
struct Covariance {
  double length;
  double signal;
  double noise;
};

/// signal * exp(-squares / (2 length^2)), without the noise.
Matrix covariance_matrix(const Context& context, MatrixView squares, const Covariance& covariance);

/// Replaces the covariance by one of locally greatest marginal likelihood for centred y, given the
/// squared distances between the samples. It starts from the best of that and a few others.
Minimum fit_covariance(const Context& context, MatrixView squares, Span y, Covariance& covariance,
                       const NewtonRules& rules);

}  // namespace overtone
