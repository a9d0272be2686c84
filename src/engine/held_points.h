#pragma once

// Selection among the rows of a matrix, on the context's device. Ties go to the lowest index, and
// memory is linear in the rows.

#include <array>
#include <functional>
#include <memory>

#include "backend/point_set.h"

namespace overtone {

class Backend;

/// For each place in a list of rows, the pairs in which it is the `other`.
class CloseLists {
 public:
  CloseLists(const std::vector<ClosePair>& pairs, Index places);
  std::span<const ClosePair> around(Index place) const {
    return {pairs_.data() + starts_[place], pairs_.data() + starts_[place + 1]};
  }

 private:
  std::vector<ClosePair> pairs_;
  Indices starts_;
};

/// Distances are squared Euclidean ones until responses are joined.
class HeldPoints {
 public:
  using Rows = PointSet::Rows;
  struct Pair {
    std::array<Index, 2> rows;
    double distance;
  };

  HeldPoints(const Context& context, Backend& backend, MatrixView x, const Outline& outline);

  MatrixView x() const { return x_; }
  const Responses& responses() const { return responses_; }
  /// Makes the distance the sum of those in x and in y, each over its greatest value. A constant y
  /// changes nothing. Labels are codes that count from zero. y must outlive the points.
  void join(MatrixView y, bool labels);

  /// Of two or more rows, which are in ascending order.
  Pair farthest_pair(Rows rows);
  /// Lowers nearest[i] to the distance from rows[i] to the nearest of `others`.
  void find_nearer(Rows rows, Rows others, std::span<double> nearest);
  /// The pairs that are less than limits[own] apart.
  CloseLists close_pairs(Rows rows, Span limits);

 private:
  /// No two rows are further apart than the sum of their radii.
  const Vector& radii();

  Context context_;
  MatrixView x_;
  Vector centre_;
  Vector radii_;
  Responses responses_;
  std::unique_ptr<PointSet> points_;
};

/// What a selection will ask of its points.
struct SelectionWork {
  /// How many rows will each be compared with all that are not picked yet.
  Index picks;
  Index sets = 1;
  Index farthest_pairs = 0;
  Index repeats = 1;
};

/// Holds the rows of x on the device predicted to finish first, for as long as `select` runs.
Indices select_points(const Context& context, MatrixView x, const SelectionWork& work,
                      const std::function<Indices(HeldPoints&)>& select);

/// The rows with the greatest mean distance (not squared) from the others, the most remote first.
/// It measures few rows unless most are about equally remote.
Indices remotest_rows(const Context& context, const HeldPoints& points, Index count);

}  // namespace overtone
