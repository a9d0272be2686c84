// The spectrum read at displaced positions: x(axis - shift).

#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "methods/shared/augmenter.h"
#include "methods/shared/control_curve.h"

namespace overtone {
namespace {

struct WavelengthShift final : Augmenter {
  Interval shift{-2, 2};

  Record augment(const Context& context, const Inputs& in) const {
    const Vector at = positions(in.X().cols);
    const AxisWarp warp(at);
    return copies(context, in, [&](Copy& c) {
      double* shifts = c.scratch(c.size());
      std::fill_n(shifts, c.size(), c.report("shifts", c.uniform(shift)));
      warp.apply(c.ops, c.x, shifts, c.out);
    });
  }
};

struct WavelengthStretch final : Augmenter {
  Interval factor{0.99, 1.01};

  Record augment(const Context& context, const Inputs& in) const {
    const Vector at = positions(in.X().cols);
    const AxisWarp warp(at);
    const double centre = mean(at);
    return copies(context, in, [&](Copy& c) {
      double* shifts = c.scratch(c.size());
      c.ops.shift_and_scale(at, centre, 1 - 1 / c.report("factors", c.uniform(factor)), shifts);
      warp.apply(c.ops, c.x, shifts, c.out);
    });
  }
};

struct LocalWarp final : Augmenter {
  double max_shift = 1;
  Index n_points = 5;

  void check(Index channels) const override { check_count("n_points", n_points, channels); }

  Record augment(const Context& context, const Inputs& in) const {
    const Vector at = positions(in.X().cols);
    const AxisWarp warp(at);
    const ControlCurve curve(unit_positions(in.X().cols), n_points);
    return copies(context, in, [&](Copy& c) {
      double* shifts =
          curve.through(c, draw_controls(c, "shifts", n_points, {-max_shift, max_shift}));
      warp.unfold(shifts);
      warp.apply(c.ops, c.x, shifts, c.out);
    });
  }
};

struct SplineXPerturbation final : Augmenter {
  Interval shift{-10, 10};
  double density = 0.05;

  Record augment(const Context& context, const Inputs& in) const {
    const Index p = in.X().cols;
    const Index points = std::max<Index>(2, std::lrint(density * static_cast<double>(p)));
    const Vector channels = positions(p);
    const AxisWarp warp(channels);
    const ControlCurve curve(unit_positions(p), points, false);
    const CubicSpline spectrum = p > 1 ? CubicSpline(channels) : CubicSpline();
    return copies(context, in, [&](Copy& c) {
      double* shifts = curve.through(c, draw_controls(c, "shifts", points, shift));
      if (p == 1) return c.keep();
      warp.unfold(shifts);
      double* slopes = c.scratch(p);
      spectrum.fit(c.x.data(), slopes);
      c.ops.displace(c.x, slopes, shifts, 1, c.out);
    });
  }
};

}  // namespace

void declare_axis_warps(Registry& registry) {
  {
    using Method = WavelengthShift;
    Declaration<Method> m(registry, "wavelength_shift", "WavelengthShift", Kind::kAugmenter);
    m.describe(
        "Moves the spectrum along the axis by a uniform shift. It interpolates linearly and holds "
        "the end values.");
    m.parameter("shift", &Method::shift,
                "The range, in the axis's units, or in channels without one. A positive shift "
                "moves peaks to higher positions.");
    declare_augment(m, AxisUse::kOptional, "shifts");
  }
  {
    using Method = WavelengthStretch;
    Declaration<Method> m(registry, "wavelength_stretch", "WavelengthStretch", Kind::kAugmenter);
    m.describe(
        "Stretches the spectrum about the mean wavelength by a uniform factor. It interpolates "
        "linearly and holds the end values.");
    m.parameter("factor", &Method::factor, "The range; above one, peaks move outwards.")
        .between(0.001, 1000);
    declare_augment(m, AxisUse::kOptional, "factors");
  }
  {
    Declaration<LocalWarp> m(registry, "local_warp", "LocalWarp", Kind::kAugmenter);
    m.describe(
        "Moves each part of the spectrum by a smooth shift: the not-a-knot cubic spline through "
        "uniform draws. Where the axis would fold over, it stands still. It interpolates linearly "
        "and holds the end values.",
        "Um et al. (2017)");
    m.parameter(
         "max_shift", &LocalWarp::max_shift,
         "The draws lie within this of zero, in the axis's units, or in channels without one.")
        .at_least(0);
    m.parameter(
         "n_points", &LocalWarp::n_points,
         "Control points, evenly spaced along the axis. Fewer than four are joined by lines.")
        .at_least(2);
    declare_augment(m, AxisUse::kOptional, "shifts, from the lowest wavelength up");
  }
  {
    using Method = SplineXPerturbation;
    Declaration<Method> m(registry, "aug_spline_x_perturbations", "SplineXPerturbation",
                          Kind::kAugmenter);
    m.describe(
        "A rougher local_warp, on the channel numbers: the shift runs straight between many "
        "uniform draws, and the spectrum is read from its not-a-knot cubic spline.");
    m.parameter("shift", &Method::shift,
                "The range of the draws, in channels, towards later columns. A real instrument's "
                "is nearer (-1, 1).");
    m.parameter("density", &Method::density,
                "Control points for each channel; there are two or more.")
        .between(0, 1);
    declare_augment(m, AxisUse::kNone, "shifts");
  }
}

}  // namespace overtone
