#include "methods/shared/background.h"

#include <algorithm>
#include <cmath>

#include "backend/fit_layout.h"
#include "core/statistics.h"
#include "methods/shared/polynomials.h"
#include "overtone/error.h"

namespace overtone {

Background::Background(Span u, Index degree, Span weights, MatrixView others)
    : weights_(u.size(), 1.0), weighted_(!weights.empty()) {
  const Index p = std::ssize(u);
  if (weighted_) {
    const double largest = std::ranges::max(weights);
    require(largest > 0, "weights are all zero");
    for (Index j = 0; j < p; ++j) weights_[j] = weights[j] / largest;
  }
  const double total = sum(weights_);
  for (double& weight : weights_) weight /= total;

  const Matrix polynomials = orthonormal_polynomials(u, degree, weights_);
  terms_ = Matrix(degree + others.rows, p);
  if (weighted_) weighted_terms_ = terms_;
  const auto append = [&](Span term) {
    const double length = std::sqrt(weighted_squares(term));
    for (Index j = 0; j < p; ++j) {
      terms_[count_][j] = term[j] / length;
      if (weighted_) weighted_terms_[count_][j] = weights_[j] * terms_[count_][j];
    }
    ++count_;
  };
  for (Index k = 1; k <= degree; ++k) append(polynomials.row(k));
  for (Index k = 0; k < others.rows; ++k) {
    if (const Vector rest = residual(others.row(k)); !rest.empty()) append(rest);
  }
}

Vector Background::coefficients(const StreamOps& ops, Span x) const {
  Vector out(count_ + 1);
  out[0] = weighted_ ? ops.dot(x, weights_) : ops.mean(x);
  for (Index k = 0; k < count_; ++k) {
    out[k + 1] =
        weighted_ ? ops.dot(x, weighted_terms_.row(k)) : ops.dot(x, terms_.row(k)) * weights_[0];
  }
  return out;
}

void Background::remove(const StreamOps& ops, Span x, Span coefficients, double factor,
                        double* out) const {
  ops.subtract_and_scale(x, coefficients[0], coefficients.data() + 1,
                         terms_.view().row_range(0, count_), factor, out);
}

Vector Background::residual(Span x) const {
  const StreamOps ops({});
  Vector once(x.size());
  Vector twice(x.size());
  remove(ops, x, coefficients(ops, x), 1, once.data());
  remove(ops, once, coefficients(ops, once), 1, twice.data());
  const double noise = std::max(kNoiseFloor * weighted_squares(x), kSmallestDivisor);
  return weighted_squares(twice) > noise ? twice : Vector();
}

void Background::add_to(RowProgram& program, Span for_slope, Span reference, double noise) const {
  Matrix terms(count_ + 1, terms_.cols(), 1.0);
  std::copy_n(terms_.data(), count_ * terms_.cols(), terms[1]);
  Matrix duals = terms;
  for (Index k = 0; k <= count_; ++k)
    std::ranges::transform(terms.row(k), weights_, duals[k], std::multiplies());
  const Vector part = reference.empty() ? Vector() : weighted_rows(reference, terms);
  program.correct({terms, duals, for_slope, part, noise});
}

double Background::weighted_squares(Span x) const {
  double squares = 0;
  for (std::size_t j = 0; j < x.size(); ++j) squares += weights_[j] * x[j] * x[j];
  return squares;
}

}  // namespace overtone
