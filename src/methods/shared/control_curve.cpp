#include "methods/shared/control_curve.h"

#include <algorithm>
#include <numeric>

namespace overtone {
namespace {

/// Up to here, summing a curve for each point is quicker than solving for the spline.
constexpr Index kMostBasisCurves = 24;

}  // namespace

ControlCurve::ControlCurve(Span u, Index points, bool cubic) : cubic_(cubic && points >= 4) {
  Vector knots(points);
  std::iota(knots.begin(), knots.end(), 0.0);
  Vector at(u.size());
  for (std::size_t j = 0; j < u.size(); ++j) at[j] = (u[j] + 1) / 2 * knots.back();
  spline_ = CubicSpline(knots);
  places_ = spline_.locate(at);
  for (std::size_t j = 0; !cubic_ && j < u.size(); ++j) {
    const double t = at[j] - knots[places_[j].knot];
    places_[j] = {places_[j].knot, {1 - t, t}};
  }
  if (points > kMostBasisCurves) return;

  basis_ = Matrix(points, std::ssize(u));
  Vector slopes(points);
  for (Index k = 0; k < points; ++k) {
    Vector values(points, 0.0);
    values[k] = 1;
    evaluate(values.data(), slopes.data(), basis_[k]);
  }
}

void ControlCurve::evaluate(const double* values, double* slopes, double* out) const {
  if (cubic_) spline_.fit(values, slopes);
  // Straight segments give the slopes no weight, so any finite numbers will do.
  CubicSpline::evaluate(values, cubic_ ? slopes : values, places_, out);
}

double* ControlCurve::through(Copy& copy, const double* values) const {
  double* curve = copy.scratch(copy.size());
  if (basis_.empty()) {
    evaluate(values, copy.scratch(spline_.size()), curve);
  } else {
    copy.ops.affine(copy.x, 0, 0, values, basis_, curve);
  }
  return curve;
}

double* draw_controls(Copy& copy, const char* name, Index points, Interval range) {
  double* values = copy.uniforms(points, range);
  std::copy_n(values, points, copy.report_row(name, points));
  return values;
}

}  // namespace overtone
