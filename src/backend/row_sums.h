#pragma once

#include <cmath>

#include "backend/pls_problem.h"

namespace overtone {

/// Weighted sums over some rows, of x and y measured from an anchor. Sums about one anchor add and
/// subtract; the further it is from their mean, the more digits are lost in centring them.
template <class Real>
struct SumsAt {
  Real* block;
  Index p;
  Index responses;

  OVERTONE_INLINE Real& weight() const { return block[0]; }
  OVERTONE_INLINE Real& rows() const { return block[1]; }
  OVERTONE_INLINE Real* x() const { return block + 2; }
  OVERTONE_INLINE Real* x_squares() const { return x() + p; }
  OVERTONE_INLINE Real* y() const { return x_squares() + p; }
  OVERTONE_INLINE Real* y_squares() const { return y() + responses; }
  OVERTONE_INLINE Real* cross(Index response) const {
    return y_squares() + responses + response * p;
  }
  OVERTONE_INLINE Index length() const { return 2 + 2 * p + responses * (2 + p); }
};
using Sums = SumsAt<const double>;

inline Sums sums_at(const PlsProblem& problem, const double* block) {
  return {block, problem.x.cols, problem.y.cols};
}
inline Moments moments_at(const PlsProblem& problem, const double* block) {
  return {block, problem.x.cols, problem.y.cols};
}

/// Centres sums taken about (origin + shift, y_anchor). `shift` may be empty. Returns a block for
/// moments_at.
Vector centre_sums(const PlsProblem& problem, Sums sums, Span shift, Span y_anchor);

Indices rows_with_weight(Span weights);

/// The divisor of a variance: n - 1 for counts of rows, and in proportion for smaller weights.
OVERTONE_INLINE double degrees_of_freedom(double weight, double rows) {
  return rows > 1 ? weight - fmin(1.0, weight / rows) : weight;
}

}  // namespace overtone
