#pragma once

#include "overtone/matrix.h"

namespace overtone {

/// Bases are accurate well beyond this degree, but a higher one is a mistake.
inline constexpr Index kHighestDegree = 20;

/// The axis mapped linearly so that its least position is -1 and its greatest 1. An empty axis
/// stands for `channels` evenly spaced ones.
Vector unit_axis(Span axis, Index channels);

/// (degree + 1) x points. Row k holds a polynomial of degree k at the points u, and the rows are
/// orthonormal, under the weights if there are any. Refuses too few distinct points.
Matrix orthonormal_polynomials(Span u, Index degree, Span weights = {});

/// Element d holds the d-th derivatives of those polynomials with respect to u, up to `deriv`.
std::vector<Matrix> polynomial_derivatives(Span u, Index degree, Index deriv, Span weights = {});

}  // namespace overtone
