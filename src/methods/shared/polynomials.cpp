#include "methods/shared/polynomials.h"

#include <algorithm>
#include <cmath>

#include "engine/rows.h"
#include "overtone/error.h"

namespace overtone {

Vector unit_axis(Span axis, Index channels) {
  Vector u(channels);
  for (Index j = 0; j < channels; ++j) u[j] = axis.empty() ? static_cast<double>(j) : axis[j];
  const auto [low, high] = std::ranges::minmax(u);
  // Halving first keeps the difference of any two finite ends finite.
  const double half = high / 2 - low / 2;
  for (double& position : u) position = half > 0 ? (position - (low + half)) / half : 0;
  return u;
}

Matrix orthonormal_polynomials(Span u, Index degree, Span weights) {
  return std::move(polynomial_derivatives(u, degree, 0, weights)[0]);
}

// Arnoldi's process is a QR factorisation that never forms powers, and the same recurrence gives
// the derivatives.
std::vector<Matrix> polynomial_derivatives(Span u, Index degree, Index deriv, Span weights) {
  const Index points = std::ssize(u);
  require(degree < points, "degree must be below the ", points, " feature(s) of X; got ", degree);
  const VectorOps ops({});
  Vector weighted(points);
  const auto inner = [&](Span a, Span b) {
    if (weights.empty()) return ops.dot(a, b);
    for (Index t = 0; t < points; ++t) weighted[t] = weights[t] * a[t];
    return ops.dot(weighted, b);
  };

  std::vector<Matrix> basis(deriv + 1, Matrix(degree + 1, points));
  std::fill_n(basis[0][0], points, 1.0);
  for (Index k = 0; k <= degree; ++k) {
    for (Index d = 0; k > 0 && d <= deriv; ++d) {
      for (Index t = 0; t < points; ++t) {
        basis[d][k][t] = u[t] * basis[d][k - 1][t] +
                         (d > 0 ? static_cast<double>(d) * basis[d - 1][k - 1][t] : 0);
      }
    }
    for (Index pass = 0; pass < 2 * k; ++pass) {
      const double overlap = inner(basis[0].row(k), basis[0].row(pass % k));
      for (Matrix& values : basis) ops.add(-overlap, values.row(pass % k), values[k]);
    }
    const double length = std::sqrt(inner(basis[0].row(k), basis[0].row(k)));
    require(length > (k > 0 ? 1e-10 : 0),
            "degree must be below the number of distinct wavelengths in the fit, which is ", k,
            "; got ", degree);
    for (Matrix& values : basis) ops.shift_and_scale(values.row(k), 0, 1 / length, values[k]);
  }
  return basis;
}

}  // namespace overtone
