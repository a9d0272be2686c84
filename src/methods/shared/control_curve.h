#pragma once

#include "engine/copies.h"
#include "methods/shared/cubic_spline.h"

namespace overtone {

/// Curves through values at evenly spaced control points, from the least position to the greatest.
class ControlCurve {
 public:
  /// The not-a-knot cubic spline; straight segments below four points, or if not `cubic`. The
  /// positions `u` lie in [-1, 1].
  ControlCurve(Span u, Index points, bool cubic = true);
  /// The curve at the positions, in the copy's scratch.
  double* through(Copy& copy, const double* values) const;

 private:
  void evaluate(const double* values, double* slopes, double* out) const;

  CubicSpline spline_;
  std::vector<CubicSpline::Place> places_;
  bool cubic_;
  /// For few points: the curve of each one alone.
  Matrix basis_;
};

/// Draws the values of `points` control points, and reports them under `name`.
double* draw_controls(Copy& copy, const char* name, Index points, Interval range);

}  // namespace overtone
