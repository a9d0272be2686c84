#pragma once

#include "core/shapes.h"

namespace overtone {

/// Linear discriminant analysis of a model's predicted indicators. Their largest alone would give
/// no probabilities, and would overlook a class that lies between others.
class ClassRule {
 public:
  ClassRule() = default;
  /// From held-out predictions of the given rows. A class without any gets no probability.
  ClassRule(MatrixView outputs, std::span<const Index> codes, std::span<const Index> rows);

  /// Writes each class's probability, and returns the squared Mahalanobis distance from the
  /// nearest.
  double judge(Span output, double* probabilities) const;

  Record store() const;
  static ClassRule restore(const Record& stored, ShapeChecker& shapes);

 private:
  Vector priors_;
  Matrix means_;
  /// The Cholesky factor of the covariance within classes.
  Matrix factor_;
};

}  // namespace overtone
