#pragma once

#include <cmath>

#include "backend/fit_layout.h"

namespace overtone {

/// Rotates two sequences of `count` elements, `step` apart, by the angle with cosine c and sine s.
OVERTONE_INLINE void rotate_pair(Index count, Index step, double* u, double* v, double c,
                                 double s) {
  for (Index i = 0; i < count * step; i += step) {
    const double first = u[i];
    u[i] = c * first - s * v[i];
    v[i] = s * first + c * v[i];
  }
}

/// The tangent of the Jacobi rotation that zeroes the off-diagonal of [a c; c b].
OVERTONE_INLINE double jacobi_tangent(double a, double b, double c) {
  const double ratio = (b - a) / (2 * c);
  return copysign(1.0, ratio) / (fabs(ratio) + hypot(1.0, ratio));
}

/// Cyclic Jacobi. Leaves the eigenvalues on the diagonal of the symmetric n x n matrix `a`, and an
/// eigenvector in each row of `vectors`. It is direct: tied eigenvalues do not slow it.
OVERTONE_INLINE void jacobi_eigen(Index n, double* a, double* vectors) {
  for (Index i = 0; i < n * n; ++i) vectors[i] = i % (n + 1) == 0 ? 1 : 0;
  bool moved = true;
  for (int sweep = 0; moved && sweep < 60; ++sweep) {
    moved = false;
    for (Index i = 0; i < n; ++i) {
      for (Index j = i + 1; j < n; ++j) {
        const double first = a[i * n + i];
        const double second = a[j * n + j];
        if (!(fabs(a[i * n + j]) > kRoundoff * sqrt(fabs(first)) * sqrt(fabs(second)))) continue;
        const double t = jacobi_tangent(first, second, a[i * n + j]);
        const double c = 1 / sqrt(1 + t * t);
        rotate_pair(n, 1, a + i * n, a + j * n, c, c * t);
        rotate_pair(n, n, a + i, a + j, c, c * t);
        rotate_pair(n, 1, vectors + i * n, vectors + j * n, c, c * t);
        a[i * n + j] = a[j * n + i] = 0;
        moved = true;
      }
    }
  }
}

/// Overwrites `a` and the n x n scratch `vectors`. If n is one, `a` is not read.
OVERTONE_INLINE void leading_eigenvector(Index n, double* a, double* vectors, double* leading) {
  jacobi_eigen(n, a, vectors);
  Index best = 0;
  for (Index i = 1; i < n; ++i) best = a[i * n + i] > a[best * n + best] ? i : best;
  for (Index i = 0; i < n; ++i) leading[i] = vectors[best * n + i];
}

}  // namespace overtone
