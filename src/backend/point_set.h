#pragma once

// Searches among the rows of one matrix, which a device holds for as long as they last. A device
// may rule pairs out by any bound, but every distance that it reports comes from differences, and
// has the same bits whichever search asked for it.

#include <cmath>

#include "backend/fit_layout.h"
#include "overtone/context.h"

namespace overtone {

/// Makes the distance between rows |x - x'| / x_reach + |y - y'| / y_reach. Without a y, searches
/// work on |x - x'| squared.
struct Responses {
  MatrixView y;
  /// Whether y is a column of labels, any two of which are one apart.
  bool labels = false;
  double x_reach = 1;
  /// No two rows of y are further apart.
  double y_reach = 1;

  /// The term of y.
  OVERTONE_INLINE double gap(Index i, Index j) const {
    double squares = 0;
    for (Index k = 0; k < y.cols; ++k) {
      const double step = y.data[i * y.stride + k] - y.data[j * y.stride + k];
      if (labels) return step == 0 ? 0 : 1;
      squares += step * step;
    }
    return y.cols == 0 ? 0 : sqrt(squares) / y_reach;
  }
  /// Never falls as the square rises, even by rounding, so it carries bounds over too.
  OVERTONE_INLINE double distance(double x_square, double y_gap) const {
    return y.cols == 0 ? x_square : sqrt(x_square) / x_reach + y_gap;
  }
};

/// A row, and how far away it is.
struct Partner {
  double distance;
  Index row;

  /// Ties go to the lowest row.
  OVERTONE_INLINE bool farther_than(Partner other) const {
    return distance > other.distance || (distance == other.distance && row < other.row);
  }
};

/// Two places in a list of rows.
struct ClosePair {
  int own;
  int other;
  double distance;
};

/// Where the rows lie, roughly. It affects the time of a search, and never its result.
struct Outline {
  Vector centre;
  /// A power of two that brings distances from the centre near one.
  double scale = 1;
  /// Orthonormal rows that hold most of each distance. Empty if no few of them do.
  Matrix directions;
  /// The CPU's work for a pair of rows, in multiply-adds at its peak rate.
  double pair_cost = 0;
};

class PointSet {
 public:
  using Rows = std::span<const Index>;

  virtual ~PointSet() = default;
  /// Changes the distance of all later searches. y must outlive them.
  virtual void add_responses(const Responses& responses) = 0;
  /// Lowers nearest[i] to the distance from rows[i] to the nearest of `others`.
  virtual void find_nearer(Rows rows, Rows others, std::span<double> nearest) = 0;
  /// Replaces farthest[i] by the one of `others` that is farthest from rows[i], if that is farther.
  virtual void find_farther(Rows rows, Rows others, std::span<Partner> farthest) = 0;
  /// All pairs of different places that are less than limits[own] apart, in any order.
  virtual std::vector<ClosePair> close_pairs(Rows rows, Span limits) = 0;
};

}  // namespace overtone
