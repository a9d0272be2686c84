#pragma once

#include "overtone/matrix.h"

namespace overtone {

/// Not-a-knot cubic splines on fixed knots. One spline is its values at the knots and the slopes
/// that `fit` finds there. Two knots give a line and three a parabola. Beyond the ends, the
/// outermost pieces continue.
class CubicSpline {
 public:
  /// The spline at one position: weights of the values and slopes at `knot` and at the next.
  struct Place {
    Index knot = 0;
    double of_values[2] = {};
    double of_slopes[2] = {};
  };

  CubicSpline() = default;
  /// Refuses fewer than two knots, and knots that do not rise or fall throughout.
  explicit CubicSpline(Span knots);

  Index size() const { return std::ssize(knots_); }
  /// Both arrays have an element for each knot.
  void fit(const double* values, double* slopes) const;

  /// Takes positions in any order, and is quickest if each lies near the one before.
  void evaluate(const double* values, const double* slopes, Span positions, double* out) const;
  /// For positions that many splines share.
  std::vector<Place> locate(Span positions) const;
  static void evaluate(const double* values, const double* slopes, std::span<const Place> places,
                       double* out);
  /// Turns coefficients on the results at the places into coefficients on the values.
  Vector transposed(std::span<const Place> places, Span coefficients) const;

 private:
  /// A row of the factored tridiagonal system, divided by its pivot. Its right side weighs the two
  /// rises around the knot, or around its neighbour for an end knot.
  struct Equation {
    double lower;
    double upper;
    double rise_before;
    double rise_after;
  };

  Place place_of(double position, Index guess) const;

  Vector knots_;
  std::vector<Equation> equations_;
};

}  // namespace overtone
