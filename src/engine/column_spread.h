#pragma once

#include "overtone/context.h"

namespace overtone {

/// The moments of each column that a decomposition starts from.
struct ColumnSpread {
  Index rows = 0;
  /// A constant column's is exact.
  Vector mean;
  /// The sum of squares about the mean.
  Vector squares;
  /// A smaller sum of squares than this is rounding error.
  Vector floors;
  /// The same along any direction.
  double noise = 0;
  /// Whether the values have been through float32, whose rounding `noise` then allows for.
  bool single = false;

  /// Returns the factors that give each column a variance of one, with the divisor n, and becomes
  /// the spread of the scaled columns. A column that is constant but for rounding gets zero.
  Vector autoscale();
};

/// Refuses columns, given their means and centred sums of squares, if all their values are so small
/// that products of them underflow. Zeros pass.
void check_not_tiny(Span means, Span squares);

/// In one pass, which also refuses that, and what the common check of X would.
ColumnSpread column_spread(const Context& context, MatrixView x);

}  // namespace overtone
