#pragma once

#include "backend/backend.h"

namespace overtone {

/// The cross-products X'X of tall, centred data, made on the CPU in one pass and without a copy.
///
/// Rounding X'X itself loses whatever is below 1e-16 of its largest eigenvalue. So each row may be
/// split as t U + e, where the `probes` U lie roughly along the strongest axes, and the products of
/// [t e] kept instead. The strong axes can then be taken out exactly, which leaves a matrix whose
/// errors are in proportion to the weak ones.
class GradedGram {
 public:
  /// An empty centre is zero. There may be no probes.
  GradedGram(const Context& context, MatrixView x, Span centre, Matrix probes);

  /// The strong eigenpairs that a few steps of subspace iteration find to full precision.
  EigenPairs strong_pairs() const;
  /// P X'X P, where P projects out the orthonormal `axes`.
  Matrix without(MatrixView axes) const;
  /// The largest term that is rounded in forming that.
  double largest_term(MatrixView axes) const;

 private:
  Matrix probes_;
  Matrix scores_;     // T'T
  Matrix mixed_;      // T'E
  Matrix residuals_;  // E'E
};

}  // namespace overtone
