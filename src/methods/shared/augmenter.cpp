#include "methods/shared/augmenter.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/axis.h"
#include "core/checks.h"
#include "core/statistics.h"
#include "methods/shared/polynomials.h"

namespace overtone {
namespace {

/// Up to here, summing a curve for each point is quicker than solving for the spline.
constexpr Index kMostBasisCurves = 24;

Index most_for(Index channels) { return std::max<Index>(channels, 100); }

void check_size(std::string_view name, Span values) {
  for (const double value : values) {
    require(std::abs(value) <= kLargestValue, name, " must be at most ", kLargestValue,
            " in size; got ", value);
  }
}

}  // namespace

void Augmenter::learn(const Context& /*context*/, const Inputs& in) {
  const Span given = in.wavelengths();
  check_size("wavelengths", given);
  axis = given.empty() ? std::nullopt : std::optional(Vector(given.begin(), given.end()));
  check(in.X().cols);
}

void Augmenter::finish_loading() {
  if (axis) {
    check_axis(*axis, n_features());
    check_size("wavelengths", *axis);
  }
  check(n_features());
}

Vector Augmenter::positions(Index channels) const {
  if (axis) return *axis;
  Vector numbers(channels);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return numbers;
}

Vector Augmenter::unit_positions(Index channels) const {
  return unit_axis(axis ? Span(*axis) : Span(), channels);
}

Span Augmenter::nanometres() const {
  if (!axis) refuse("needs wavelengths, in nanometres");
  // Below this range lie micrometres and channel numbers, and above it near-infrared wavenumbers.
  const auto [low, high] = std::ranges::minmax(*axis);
  require(low >= 100 && low <= 3000,
          "needs wavelengths in nanometres, the shortest between 100 and 3000; got ", low, " to ",
          high);
  return *axis;
}

DrawPlan Augmenter::draws(const Context& context, const Inputs& in) const {
  const Index n = in.X().rows;
  DrawPlan plan{context.seed, in.draw, stream_named(info().name), index_range(0, n)};
  if (scope == "batch") {
    // The codes as given, unlike those of groups(), do not depend on the order of the rows.
    const bool grouped = !in.groups().empty();
    const MatrixView codes = in.get("groups");
    for (Index i = 0; i < n; ++i) plan.items[i] = grouped ? static_cast<Index>(codes[i][0]) : 0;
  }
  return plan;
}

Record Augmenter::copies(const Context& context, const Inputs& in, const Alteration& alter,
                         Index passes) const {
  return altered_copies(context, in.X(), draws(context, in), in.X().cols * passes, alter);
}

void check_count(std::string_view name, Index count, Index channels) {
  require(count <= most_for(channels), name, " must be at most ", most_for(channels), " for ",
          channels, " feature(s); got ", count);
}

void check_blur(std::string_view name, double sigma, Index channels) {
  require(sigma <= static_cast<double>(most_for(channels)), name,
          " is too large: it blurs with a deviation of ", sigma, " channels, and X has ", channels,
          " feature(s)");
}

void check_table(std::string_view name, const Matrix& table, Index columns,
                 std::string_view meaning) {
  require(table.cols() == columns, name, " must have rows of (", meaning, "); got ", table.cols(),
          " columns");
  check_size(name, Span(table.data(), table.size()));
}

double median_spacing(Span axis) {
  Vector gaps;
  for (std::size_t j = 1; j < axis.size(); ++j) gaps.push_back(std::abs(axis[j] - axis[j - 1]));
  return gaps.empty() ? 1 : median(std::move(gaps));
}

void blur(Copy& copy, Span x, Span taps, Index first, Index count, double* out) {
  const Index p = std::ssize(x);
  const Index half = std::ssize(taps) / 2;
  const auto reflected = [&](Index j) {
    while (j < 0 || j >= p) j = (j < 0 ? -1 : 2 * p - 1) - j;
    return x[j];
  };
  const auto near_an_end = [&](Index begin, Index end) {
    if (begin == end) return;
    const Index length = end - begin + 2 * half;
    double* padded = copy.scratch(length);
    for (Index t = 0; t < length; ++t) padded[t] = reflected(begin - half + t);
    copy.ops.slide(Span(padded, length), taps, out + (begin - first));
  };
  // An end takes at least a whole vector's channels, which is quicker than fewer.
  const Index margin = std::max<Index>(half, 8);
  const Index last = first + count;
  const Index begin = std::clamp(margin, first, last);
  const Index end = std::clamp(p - margin, begin, last);
  near_an_end(first, begin);
  if (begin < end) {
    copy.ops.slide(x.subspan(begin - half, end - begin + 2 * half), taps, out + (begin - first));
  }
  near_an_end(end, last);
}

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
