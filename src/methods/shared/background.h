#pragma once

#include "backend/row_program.h"
#include "engine/streams.h"

namespace overtone {

/// Weighted least squares across the channels, on a polynomial and any further spectra.
class Background {
 public:
  Background() = default;
  /// u is the axis mapped to [-1, 1]. Empty weights are equal. One of `others` that lies in the
  /// span of the terms before it adds nothing.
  Background(Span u, Index degree, Span weights = {}, MatrixView others = {});

  /// They sum to one.
  const Vector& weights() const { return weights_; }
  /// On terms that are orthonormal under the weights. The first is the weighted mean of x.
  Vector coefficients(const StreamOps& ops, Span x) const;
  /// out = (x - the background with these coefficients) * factor
  void remove(const StreamOps& ops, Span x, Span coefficients, double factor, double* out) const;
  /// What the fit leaves of x, refined until it is orthogonal to the terms. It is empty if that is
  /// only rounding error.
  Vector residual(Span x) const;
  double weighted_squares(Span x) const;
  /// Its removal as a stage; see Correcting. `reference` has the reference's coefficients.
  void add_to(RowProgram& program, Span for_slope = {}, Span reference = {},
              double noise = 0) const;

 private:
  Vector weights_;
  /// The constant is left out of the first `count_` rows, which are in use.
  Matrix terms_;
  Index count_ = 0;
  /// The terms times the weights; empty if those are equal.
  Matrix weighted_terms_;
  bool weighted_ = false;
};

}  // namespace overtone
