#include "methods/shared/cubic_spline.h"

#include <algorithm>

#include "core/axis.h"
#include "overtone/error.h"

namespace overtone {
namespace {

double value_at(const CubicSpline::Place& place, const double* values, const double* slopes) {
  const Index k = place.knot;
  return (place.of_values[0] * values[k] + place.of_slopes[0] * slopes[k]) +
         (place.of_values[1] * values[k + 1] + place.of_slopes[1] * slopes[k + 1]);
}

}  // namespace

CubicSpline::CubicSpline(Span knots) : knots_(knots.begin(), knots.end()) {
  require(size() >= 2 && is_monotonic(knots),
          "a spline needs at least two positions, which rise or fall throughout");
  const Index last = size() - 1;
  for (Index i = 0; last > 1 && i <= last; ++i) {
    const Index centre = std::clamp<Index>(i, 1, last - 1);
    const double before = knots[centre] - knots[centre - 1];
    const double after = knots[centre + 1] - knots[centre];
    // The two intervals' shares of their sum.
    const double a = before / (before + after);
    const double b = after / (before + after);
    double diagonal = 2;
    Equation row{b, a, 3 * b, 3 * a};
    if (i == 0) {
      diagonal = last == 2 ? 1 : b;
      row = last == 2 ? Equation{0, 1, 2, 0} : Equation{0, 1, (a + 2) * b, a * a};
    } else if (i == last) {
      diagonal = last == 2 ? 1 : a;
      row = last == 2 ? Equation{1, 0, 0, 2} : Equation{1, 0, b * b, (b + 2) * a};
    }
    const double pivot = diagonal - (i > 0 ? row.lower * equations_.back().upper : 0);
    equations_.push_back({row.lower / pivot, row.upper / pivot, row.rise_before / before / pivot,
                          row.rise_after / after / pivot});
  }
}

void CubicSpline::fit(const double* values, double* slopes) const {
  const Index last = size() - 1;
  if (last == 1) {
    slopes[0] = slopes[1] = (values[1] - values[0]) / (knots_[1] - knots_[0]);
    return;
  }
  double slope = 0;
  for (Index i = 0; i <= last; ++i) {
    const Equation& row = equations_[i];
    const double* at = values + std::clamp<Index>(i, 1, last - 1);
    slopes[i] = slope =
        (row.rise_before * (at[0] - at[-1]) + row.rise_after * (at[1] - at[0])) - row.lower * slope;
  }
  for (Index i = last - 1; i >= 0; --i) slopes[i] = slope = slopes[i] - equations_[i].upper * slope;
}

CubicSpline::Place CubicSpline::place_of(double position, Index guess) const {
  const double direction = knots_[1] > knots_[0] ? 1 : -1;
  const auto passed = [&](double knot) { return (position - knot) * direction >= 0; };
  const Index last = size() - 2;
  Index k = guess < last && passed(knots_[guess + 1]) ? guess + 1 : guess;
  if ((k > 0 && !passed(knots_[k])) || (k < last && passed(knots_[k + 1]))) {
    k = std::partition_point(knots_.begin() + 1, knots_.end() - 1, passed) - knots_.begin() - 1;
  }
  const double width = knots_[k + 1] - knots_[k];
  const double t = (position - knots_[k]) / width;
  const double share = t * t * (3 - 2 * t);
  return {k, {1 - share, share}, {width * t * (1 - t) * (1 - t), width * t * t * (t - 1)}};
}

void CubicSpline::evaluate(const double* values, const double* slopes, Span positions,
                           double* out) const {
  Place place;
  for (const double position : positions) {
    place = place_of(position, place.knot);
    *out++ = value_at(place, values, slopes);
  }
}

std::vector<CubicSpline::Place> CubicSpline::locate(Span positions) const {
  std::vector<Place> places;
  for (const double position : positions) {
    places.push_back(place_of(position, places.empty() ? 0 : places.back().knot));
  }
  return places;
}

void CubicSpline::evaluate(const double* values, const double* slopes,
                           std::span<const Place> places, double* out) {
  for (const Place& place : places) *out++ = value_at(place, values, slopes);
}

Vector CubicSpline::transposed(std::span<const Place> places, Span coefficients) const {
  const Index last = size() - 1;
  Vector on_values(size(), 0.0);
  Vector on_slopes(size(), 0.0);
  for (std::size_t m = 0; m < places.size(); ++m) {
    for (Index side = 0; side < 2; ++side) {
      on_values[places[m].knot + side] += coefficients[m] * places[m].of_values[side];
      on_slopes[places[m].knot + side] += coefficients[m] * places[m].of_slopes[side];
    }
  }
  const auto add_rise = [&](Index knot, double weight) {
    on_values[knot] -= weight;
    on_values[knot + 1] += weight;
  };
  if (last == 1) {
    add_rise(0, (on_slopes[0] + on_slopes[1]) / (knots_[1] - knots_[0]));
    return on_values;
  }
  for (Index i = 0; i < last; ++i) on_slopes[i + 1] -= equations_[i].upper * on_slopes[i];
  for (Index i = last; i >= 0; --i) {
    const Index centre = std::clamp<Index>(i, 1, last - 1);
    add_rise(centre - 1, equations_[i].rise_before * on_slopes[i]);
    add_rise(centre, equations_[i].rise_after * on_slopes[i]);
    if (i > 0) on_slopes[i - 1] -= equations_[i].lower * on_slopes[i];
  }
  return on_values;
}

}  // namespace overtone
