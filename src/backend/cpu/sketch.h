#pragma once

// Bounds on the distances between rows, from matrix products in single precision. They allow for
// every rounding error, so a search that measures whatever they leave is exact.

#include <functional>

#include "backend/cpu/screen_kernels.h"
#include "backend/point_set.h"

namespace overtone::cpu {

using FloatStorage = std::vector<float, detail::Allocator<float>>;

/// An upper bound is negated, so that on both sides the least values are those to follow up.
enum class Side { kLower, kUpper };

/// Each row's coordinates about the outline's centre. If the outline has directions, they are those
/// along them and then the length of what is left.
class Sketch {
 public:
  Sketch(const Context& context, MatrixView x, const Outline& outline);

  Index depth() const { return depth_; }
  bool has_remainder() const { return has_remainder_; }
  /// What a squared distance is multiplied by, in these coordinates.
  double unit() const { return unit_; }
  const float* operator[](Index row) const { return values_.data() + row * depth_; }
  /// The row's own term in a bound: its squared length, with a margin for rounding.
  float offset(Index row, Side side) const { return (side == Side::kLower ? low_ : high_)[row]; }

 private:
  bool has_remainder_;
  Index depth_;
  double unit_;
  FloatStorage values_;
  FloatStorage low_;
  FloatStorage high_;
};

/// Rows of a sketch as the columns of a product.
class SketchPanel {
 public:
  SketchPanel(const Context& context, const Sketch& sketch, std::span<const Index> rows, Side side);

  Index size() const { return size_; }
  Side side() const { return side_; }
  /// From a column that starts a strip.
  const float* from(Index column) const { return values_.data() + column * (depth_ + 1); }
  /// Puts the last column in this one's place.
  void remove(Index column);

 private:
  float* top_of(Index column);

  Index strip_;
  Index depth_;
  Index size_;
  Side side_;
  FloatStorage values_;
};

/// The bounds from one row to a range of a panel's columns. Places count from `first`.
struct Bounds {
  using Places = std::span<const int>;

  /// The bound, as a squared distance.
  double square(int place) const {
    return std::max(0.0, (side == Side::kLower ? values[place] : -values[place]) / unit);
  }
  /// The places that may be this near or nearer, or for upper bounds this far or farther. The list
  /// lasts until the next is made.
  Places within(double square) const;
  /// The same for lower bounds on a distance with responses. `keys` has a value for each column,
  /// and padding; the gap between two keys, up to one, is at most the term of y.
  Places within(double distance, double x_reach, const float* keys, float key) const;
  /// At least k places, if there are as many, with every value up to the greatest of theirs.
  Places least(Index k) const;

  const ScreenKernels& simd;
  Side side;
  double unit;
  const float* values;
  Index first;
  Index count;
  int* places;
  float* scratch;
};

/// Calls visit(i, bounds) for each of `rows` and each range of the panel, on several threads. One
/// thread makes all the calls for a row.
void screen(const Context& context, const Sketch& sketch, std::span<const Index> rows,
            const SketchPanel& panel, const std::function<void(Index, const Bounds&)>& visit);

}  // namespace overtone::cpu
