// A random curve, added to the spectrum or multiplied into it.

#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "methods/shared/augmenter.h"
#include "methods/shared/control_curve.h"
#include "methods/shared/idle_options.h"

namespace overtone {
namespace {

struct MagnitudeWarp final : Augmenter {
  Index n_points = 5;
  Interval gain{0.9, 1.1};

  void check(Index channels) const override { check_count("n_points", n_points, channels); }

  Record augment(const Context& context, const Inputs& in) const {
    const ControlCurve curve(unit_positions(in.X().cols), n_points);
    return copies(context, in, [&](Copy& c) {
      // As departures from one, so that gains of one change no bit.
      double* gains = draw_controls(c, "gains", n_points, gain);
      for (Index k = 0; k < n_points; ++k) gains[k] -= 1;
      const double* excess = curve.through(c, gains);
      for (Index j = 0; j < c.size(); ++j) c.out[j] = c.x[j] * (1 + excess[j]);
    });
  }
};

struct SplineYPerturbation final : Augmenter {
  double intensity = 0.005;
  std::optional<Index> n_points;

  void check(Index channels) const override {
    check_count("n_points", n_points.value_or(2), channels);
  }

  Record augment(const Context& context, const Inputs& in) const {
    const Index points = n_points.value_or(std::max<Index>(in.X().cols / 2, 2));
    const ControlCurve curve(unit_positions(in.X().cols), points);
    return copies(context, in, [&](Copy& c) {
      const double reach = intensity * c.ops.largest_size(c.x);
      const double* ripple = curve.through(c, c.uniforms(points, {-reach, reach}));
      const double offset = c.report("offsets", c.uniform({-reach, reach}));
      const double weight = 1;
      c.ops.affine(c.x, 1, offset, &weight, {ripple, 1, c.size()}, c.out);
    });
  }
};

struct RotateTranslate final : Augmenter {
  double slope = 0.4;
  double height = 1.0 / 3;

  Record augment(const Context& context, const Inputs& in) const {
    Vector t = unit_positions(in.X().cols);
    for (double& position : t) position = (position + 1) / 2;
    return copies(context, in, [&](Copy& c) {
      const double pivot = c.report("pivots", c.uniform());
      double* slopes = c.report_row("slopes", 2);
      for (Index side = 0; side < 2; ++side) slopes[side] = c.uniform({-slope, slope});
      const double top = height * std::max(0.0, c.ops.extremes(c.x).high);
      const double scale = c.ops.deviation(c.x);
      const double lift = scale * c.report("heights", c.uniform({0, top}));
      // A line and a bend, in place of a choice between the two slopes.
      const double line = (slopes[1] + slopes[0]) / 2;
      const double bend = (slopes[1] - slopes[0]) / 2;
      double* hinge = c.scratch(c.size());
      for (Index j = 0; j < c.size(); ++j) {
        hinge[j] = line * (t[j] - pivot) + bend * std::abs(t[j] - pivot);
      }
      c.ops.affine(c.x, 1, lift, &scale, {hinge, 1, c.size()}, c.out);
    });
  }
};

struct ParticleSize final : Augmenter {
  double mean_size = 50;
  double deviation = 15;
  Interval size_limits{5, 500};
  std::optional<Interval> size_range;
  double reference = 50;
  double exponent = 1.5;
  double strength = 0.1;
  double reference_wavelength = 1500;
  double path_sensitivity = 0.5;
  Interval path_limits{0.7, 1.5};

  void warn_of_idle(const Context& context) const override {
    if (size_range)
      warn_if_set(context, *this, {"mean", "std", "size_limits"}, "when size_range is given");
  }

  Record augment(const Context& context, const Inputs& in) const {
    const Span wavelengths = nanometres();
    Matrix scatter(1, in.X().cols);
    for (Index j = 0; j < scatter.cols(); ++j) {
      scatter[0][j] = std::pow(wavelengths[j] / reference_wavelength, -exponent);
    }
    VectorOps(context).shift_and_scale(scatter.row(0), mean(scatter.row(0)), 1, scatter[0]);

    return copies(context, in, [&](Copy& c) {
      const double size = size_range ? c.uniform(*size_range)
                                     : std::clamp(c.normal(mean_size, deviation), size_limits.low,
                                                  size_limits.high);
      const double ratio = c.report("sizes", size) / reference;
      const double path =
          std::clamp(1 + path_sensitivity * std::log(ratio), path_limits.low, path_limits.high);
      const double weight = c.report("gains", path) * strength * (1 / std::sqrt(ratio) - 1);
      c.ops.affine(c.x, path, 0, &weight, scatter, c.out);
    });
  }
};

/// In micrometres: a nanometre.
constexpr double kSmallestParticle = 0.001;

}  // namespace

void declare_random_curves(Registry& registry) {
  {
    Declaration<MagnitudeWarp> m(registry, "magnitude_warp", "MagnitudeWarp", Kind::kAugmenter);
    m.describe(
        "Multiplies by a smooth curve: the not-a-knot cubic spline through uniform gains, which "
        "may overshoot their range between the points.",
        "Um et al. (2017)");
    m.parameter(
         "n_points", &MagnitudeWarp::n_points,
         "Control points, evenly spaced along the axis. Fewer than four are joined by lines.")
        .at_least(2);
    m.parameter("gain", &MagnitudeWarp::gain, "The range of the gains.");
    declare_augment(m, AxisUse::kOptional, "gains, from the lowest wavelength up");
  }
  {
    using Method = SplineYPerturbation;
    Declaration<Method> m(registry, "aug_spline_y_perturbations", "SplineYPerturbation",
                          Kind::kAugmenter);
    m.describe("Adds a uniform offset, and a ripple: the cubic spline through uniform draws.");
    m.parameter("intensity", &Method::intensity,
                "Both lie within this share of the spectrum's largest absolute value.")
        .at_least(0);
    m.parameter("n_points", &Method::n_points,
                "Control points, evenly spaced along the axis; none means half the channels. Fewer "
                "than four are joined by lines.")
        .at_least(2);
    declare_augment(m, AxisUse::kOptional, "offsets");
  }
  {
    using Method = RotateTranslate;
    Declaration<Method> m(registry, "aug_rotate_translate", "RotateTranslate", Kind::kAugmenter);
    m.describe(
        "Adds a hinged baseline: two lines that meet at a uniform pivot, on the axis mapped to "
        "[0, 1], times the spectrum's standard deviation. A flat spectrum stays as it is.");
    m.parameter("slope", &Method::slope, "Each side's slope lies within this of zero.").at_least(0);
    m.parameter("height", &Method::height,
                "The pivot's height is at most this share of the spectrum's positive maximum.")
        .at_least(0);
    declare_augment(m, AxisUse::kOptional, "pivots, slopes (below and above it) and heights");
  }
  {
    using Method = ParticleSize;
    Declaration<Method> m(registry, "aug_particle_size", "ParticleSize", Kind::kAugmenter);
    m.describe(
        "An empirical model of scatter in powders, for absorbance. With r the drawn diameter over "
        "the reference, it adds a centred power of the wavelength times strength (1/sqrt(r) - 1), "
        "and then multiplies by the path length 1 + path_sensitivity ln(r).");
    m.parameter("mean", &Method::mean_size, "The mean diameter, in micrometres.")
        .at_least(kSmallestParticle);
    m.parameter("std", &Method::deviation, "The diameter's standard deviation.").at_least(0);
    m.parameter("size_limits", &Method::size_limits, "Normal diameters are clipped to these.")
        .at_least(kSmallestParticle);
    m.parameter("size_range", &Method::size_range,
                "Draw diameters uniformly from this range instead.")
        .at_least(kSmallestParticle);
    m.parameter("reference", &Method::reference, "The diameter that changes nothing.")
        .at_least(kSmallestParticle);
    m.parameter("exponent", &Method::exponent,
                "Scatter falls with this power of the wavelength; 4 is Rayleigh's limit.")
        .between(0, 10);
    m.parameter("strength", &Method::strength, "The size of the scatter baseline.").at_least(0);
    m.parameter("reference_wavelength", &Method::reference_wavelength,
                "Wavelengths are divided by this before the power is taken.")
        .between(100, 100000);
    m.parameter("path_sensitivity", &Method::path_sensitivity,
                "The path length's growth with the diameter's logarithm.");
    m.parameter("path_limits", &Method::path_limits, "The path length is clipped to these.")
        .at_least(0);
    declare_augment(m, AxisUse::kNanometres, "sizes, and the gains that are their path lengths");
  }
}

}  // namespace overtone
