#pragma once

#include "backend/pls_problem.h"
#include "overtone/context.h"

namespace overtone {

/// A copy of a table: centred, perhaps autoscaled, and with each row times the root of its weight.
struct CentredTable {
  Matrix values;
  Vector mean;
  /// Weighted sums of squares about the mean, before any scaling.
  Vector squares;
  /// What each column was multiplied by.
  Vector scale;
  double weight = 0;
  double freedom = 0;
  /// How many rows have weight.
  Index rows = 0;

  /// The scaled column's sum of squares about zero, which sets the size of its rounding errors.
  double magnitude(Index j) const {
    return (squares[j] + weight * mean[j] * mean[j]) * scale[j] * scale[j];
  }
  /// A smaller sum of squares along any direction is rounding error.
  double noise() const;
};

enum class Scaling {
  kNone,
  /// Only a constant column is changed: it gets a factor of zero.
  kDropConstants,
  kAutoscale
};

/// `weights` may be empty. A constant column's mean is exact.
CentredTable centre_table(const Context& context, MatrixView table, Span weights, Scaling scaling);
/// For rows that are already centred and weighted.
CentredTable centred_as_given(Matrix values, Vector mean, double weight, double freedom);

struct CentredData {
  CentredTable x;
  CentredTable y;
};

/// It refuses what the common check of X would. y may have no columns.
CentredData centre_data(const Context& context, MatrixView x, MatrixView y, Span weights = {},
                        bool autoscale = false);

}  // namespace overtone
