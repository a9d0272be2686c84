#pragma once

#include "backend/backend.h"

namespace overtone {

/// The matrix basis' * images, kept as its two factors.
struct ThinMap {
  Matrix basis;
  Matrix images;
};

/// The pseudo-inverse of a matrix, from the first `rank` terms of its SVD, times `targets`.
ThinMap least_squares_map(const Context& context, const Svd& parts, Index rank, MatrixView targets);

/// basis' * images * coefficients
Vector fold_through(MatrixView basis, MatrixView images, Span coefficients);

}  // namespace overtone
