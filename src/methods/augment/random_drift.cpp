// A random gain and a random polynomial baseline.

#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "methods/shared/augmenter.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/polynomials.h"

namespace overtone {
namespace {

/// The rows u, u^2 ... u^degree.
Matrix powers(Span u, Index degree) {
  Matrix out(degree, std::ssize(u));
  for (Index k = 0; k < degree; ++k) {
    for (Index j = 0; j < out.cols(); ++j) out[k][j] = k == 0 ? u[j] : out[k - 1][j] * u[j];
  }
  return out;
}

/// The one row (positions - their mean) * factor.
Matrix tilt(Span positions, double factor) {
  Matrix out(1, std::ssize(positions));
  VectorOps({}).shift_and_scale(positions, mean(positions), factor, out[0]);
  return out;
}

struct LinearDrift final : Augmenter {
  Interval offset{-0.1, 0.1};
  Interval slope{-0.001, 0.001};

  Record augment(const Context& context, const Inputs& in) const {
    const Matrix line = tilt(positions(in.X().cols), 1);
    return copies(context, in, [&](Copy& c) {
      const double a = c.report("offsets", c.uniform(offset));
      const double b = c.report("slopes", c.uniform(slope));
      c.ops.affine(c.x, 1, a, &b, line, c.out);
    });
  }
};

struct PolynomialDrift final : Augmenter {
  Index degree = 3;
  double strength = 0.1;
  std::optional<Matrix> ranges;

  void warn_of_idle(const Context& context) const override {
    if (ranges) warn_if_set(context, *this, {"degree", "strength"}, "when ranges is given");
  }

  void check(Index /*channels*/) const override {
    if (!ranges) return;
    check_table("ranges", *ranges, 2, "low, high");
    require(ranges->rows() >= 1 && ranges->rows() <= kHighestDegree + 1, "ranges must have 1 to ",
            kHighestDegree + 1, " rows; got ", ranges->rows());
    for (Index k = 0; k < ranges->rows(); ++k) {
      require((*ranges)[k][0] <= (*ranges)[k][1],
              "ranges must be (low, high) in that order, but row ", k, " is not");
    }
  }

  Interval range_of(Index k) const {
    if (ranges) return {(*ranges)[k][0], (*ranges)[k][1]};
    const double reach = strength / static_cast<double>(k + 1);
    return {-reach, reach};
  }

  Record augment(const Context& context, const Inputs& in) const {
    const Index terms = ranges ? ranges->rows() : degree + 1;
    const Matrix basis = powers(unit_positions(in.X().cols), terms - 1);
    return copies(context, in, [&](Copy& c) {
      double* weights = c.report_row("coefficients", terms);
      for (Index k = 0; k < terms; ++k) weights[k] = c.uniform(range_of(k));
      c.ops.affine(c.x, 1, weights[0], weights + 1, basis, c.out);
    });
  }
};

struct PathLength final : Augmenter {
  double deviation = 0.05;
  double floor = 0.5;

  Record augment(const Context& context, const Inputs& in) const {
    return copies(context, in, [&](Copy& c) {
      const double length = c.report("gains", std::max(c.normal(1, deviation), floor));
      c.ops.times(c.x, length, c.out);
    });
  }
};

struct ScatterSimulation final : Augmenter {
  Interval offset{-0.1, 0.1};
  Interval gain{0.9, 1.1};

  Record augment(const Context& context, const Inputs& in) const {
    return copies(context, in, [&](Copy& c) {
      const double a = c.report("offsets", c.uniform(offset));
      c.ops.affine(c.x, c.report("gains", c.uniform(gain)), a, nullptr, {}, c.out);
    });
  }
};

struct EmscDistortion final : Augmenter {
  Interval gain{0.9, 1.1};
  Interval offset{-0.05, 0.05};
  Index degree = 2;
  double strength = 0.02;
  double correlation = 0.3;

  void check(Index /*channels*/) const override {
    require(std::abs(correlation) <= 1, "correlation must be between -1 and 1; got ", correlation);
  }

  /// The range's ends lie two deviations from its middle.
  static double within(Interval range, double z) {
    const double value = (range.low + range.high) / 2 + z * (range.high - range.low) / 4;
    return std::clamp(value, range.low, range.high);
  }

  Record augment(const Context& context, const Inputs& in) const {
    const Matrix basis = powers(unit_positions(in.X().cols), degree);
    const double unshared = std::sqrt(1 - correlation * correlation);
    return copies(context, in, [&](Copy& c) {
      const double z = c.normal(0, 1);
      const double b = c.report("gains", within(gain, z));
      const double a = c.report("offsets", within(offset, c.normal(-correlation * z, unshared)));
      double* weights = c.report_row("coefficients", degree);
      for (Index k = 0; k < degree; ++k) weights[k] = c.normal(0, strength / std::sqrt(k + 1));
      c.ops.affine(c.x, b, a, weights, basis, c.out);
    });
  }
};

struct BatchEffect final : Augmenter {
  double offset_std = 0.02;
  double slope_std = 0.01;
  double gain_std = 0.03;

  BatchEffect() { scope = "batch"; }

  Record augment(const Context& context, const Inputs& in) const {
    const Matrix line = tilt(unit_positions(in.X().cols), 0.5);
    return copies(context, in, [&](Copy& c) {
      const double a = c.report("offsets", c.normal(0, offset_std));
      const double b = c.report("slopes", c.normal(0, slope_std));
      c.ops.affine(c.x, c.report("gains", c.normal(1, gain_std)), a, &b, line, c.out);
    });
  }
};

}  // namespace

void declare_random_drift(Registry& registry) {
  {
    Declaration<LinearDrift> m(registry, "aug_linear_drift", "LinearDrift", Kind::kAugmenter);
    m.describe("Adds a uniform offset, and a uniform tilt about the mean wavelength.",
               "Bjerrum, Glahder and Skov (2017)");
    m.parameter("offset", &LinearDrift::offset, "The offset's range.");
    m.parameter("slope", &LinearDrift::slope,
                "The tilt's range, for each unit of the axis, or for each channel without one. The "
                "default is large on a wide axis in nanometres.");
    declare_augment(m, AxisUse::kOptional, "offsets and slopes");
  }
  {
    using Method = PolynomialDrift;
    Declaration<Method> m(registry, "aug_poly_drift", "PolynomialDrift", Kind::kAugmenter);
    m.describe("Adds a polynomial with uniform coefficients, on the axis mapped to [-1, 1].");
    m.parameter("degree", &Method::degree, "The highest power.").between(0, kHighestDegree);
    m.parameter("strength", &Method::strength,
                "The coefficient of power k lies within this, divided by k + 1, of zero.")
        .at_least(0);
    m.parameter("ranges", &Method::ranges,
                "A row (low, high) for each power from 0 up, in place of degree and strength.");
    declare_augment(m, AxisUse::kOptional, "coefficients, from the constant up");
  }
  {
    Declaration<PathLength> m(registry, "aug_path_length", "PathLength", Kind::kAugmenter);
    m.describe(
        "Multiplies absorbance by a relative path length, normal about one, as the Beer-Lambert "
        "law has it.");
    m.parameter("std", &PathLength::deviation, "The length's standard deviation.").at_least(0);
    m.parameter("floor", &PathLength::floor, "Shorter lengths are raised to this.").at_least(0);
    declare_augment(m, AxisUse::kNone, "gains, which are the lengths");
  }
  {
    using Method = ScatterSimulation;
    Declaration<Method> m(registry, "aug_scatter_sim", "ScatterSimulation", Kind::kAugmenter);
    m.describe("The scatter model of MSC run forwards: offset + gain x, with both uniform.",
               "Geladi, MacDougall and Martens (1985)");
    m.parameter("offset", &Method::offset, "The offset's range.");
    m.parameter("gain", &Method::gain, "The gain's range.");
    declare_augment(m, AxisUse::kNone, "offsets and gains");
  }
  {
    using Method = EmscDistortion;
    Declaration<Method> m(registry, "aug_emsc_distort", "EMSCDistortion", Kind::kAugmenter);
    m.describe(
        "The model of EMSC run forwards: offset + gain x + a polynomial on the axis mapped to "
        "[-1, 1]. Gain and offset are normal about the middle of their ranges, with a quarter of "
        "the range as deviation, and are clipped to it.",
        "Martens and Stark (1991); Blazhko et al. (2021)");
    m.parameter("gain", &Method::gain, "The gain's range.");
    m.parameter("offset", &Method::offset, "The offset's range.");
    m.parameter("degree", &Method::degree, "The highest power.").between(0, kHighestDegree);
    m.parameter("strength", &Method::strength,
                "The coefficient of power k has this, divided by the root of k, as deviation.")
        .at_least(0);
    m.parameter("correlation", &Method::correlation,
                "How strongly the offset falls as the gain rises, from -1 to 1.");
    declare_augment(m, AxisUse::kOptional, "gains, offsets, and coefficients from power 1 up");
  }
  {
    Declaration<BatchEffect> m(registry, "aug_batch_effect", "BatchEffect", Kind::kAugmenter);
    m.describe(
        "Another day or instrument: a normal gain, offset and tilt. By default they are drawn once "
        "for each group, or without groups for the whole call.");
    m.parameter("offset_std", &BatchEffect::offset_std, "The offset's deviation.").at_least(0);
    m.parameter("slope_std", &BatchEffect::slope_std,
                "The deviation of the tilt's rise over the whole axis.")
        .at_least(0);
    m.parameter("gain_std", &BatchEffect::gain_std, "The gain's deviation about one.").at_least(0);
    declare_augment(m, AxisUse::kOptional, "offsets, slopes and gains");
  }
}

}  // namespace overtone
