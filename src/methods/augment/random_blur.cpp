// Changes of resolution.

#include <cmath>

#include "methods/shared/augmenter.h"
#include "methods/shared/blur.h"
#include "methods/shared/convolution.h"
#include "methods/shared/normal_law.h"

namespace overtone {
namespace {

/// A Gaussian of this deviation costs about as much as this many passes over the spectrum.
Index passes_for(double sigma) { return 1 + static_cast<Index>(sigma / 2); }

struct RandomBlur : Augmenter {
  /// Blurs by a width drawn from the range, each unit of which is `scale` channels of deviation.
  Record blurred(const Context& context, const Inputs& in, const char* name, Interval width,
                 double scale) const {
    const Vector widest = gaussian_taps(width.high * scale);
    const auto alter = [&](Copy& c) {
      const double drawn = c.report(name, c.uniform(width));
      if (drawn == width.high) return blur(c, c.x, widest, 0, c.size(), c.out);
      blur(c, c.x, gaussian_taps(drawn * scale), 0, c.size(), c.out);
    };
    return copies(context, in, alter, passes_for(width.high * scale));
  }
};

struct GaussianJitter final : RandomBlur {
  Interval sigma{0.5, 2};

  void check(Index channels) const override { check_blur("sigma", sigma.high, channels); }

  Record augment(const Context& context, const Inputs& in) const {
    return blurred(context, in, "sigmas", sigma, 1);
  }
};

struct InstrumentBroadening final : RandomBlur {
  Interval fwhm{3, 3};

  double spacing() const { return axis ? median_spacing(*axis) : 1; }

  void check(Index channels) const override {
    require(spacing() > 0, "needs wavelengths that differ from channel to channel");
    check_blur("fwhm", fwhm.high / (kFwhmPerSigma * spacing()), channels);
  }

  Record augment(const Context& context, const Inputs& in) const {
    return blurred(context, in, "fwhms", fwhm, 1 / (kFwhmPerSigma * spacing()));
  }
};

struct UnsharpMask final : Augmenter {
  Interval amount{0.1, 0.5};
  double sigma = 1;

  void check(Index channels) const override { check_blur("sigma", sigma, channels); }

  Record augment(const Context& context, const Inputs& in) const {
    const Vector smoothing = gaussian_taps(sigma);
    const Index count = std::ssize(smoothing);
    const auto alter = [&](Copy& c) {
      // x + a (x - G x) is itself a kernel.
      const double a = c.report("amounts", c.uniform(amount));
      double* taps = c.scratch(count);
      c.ops.shift_and_scale(smoothing, 0, -a, taps);
      taps[count / 2] = 1 + a * (1 - smoothing[count / 2]);
      blur(c, c.x, Span(taps, count), 0, c.size(), c.out);
    };
    return copies(context, in, alter, passes_for(sigma));
  }
};

struct SplineSmoothing final : Augmenter {
  Interval lam{0.1, 10};

  void check(Index /*channels*/) const override {
    require(lam.low > 0 || lam.high == 0,
            "lam is drawn on a logarithmic scale, so its range cannot start at 0");
  }

  Record augment(const Context& context, const Inputs& in) const {
    const DrawPlan plan = draws(context, in);
    Vector penalties(in.X().rows, lam.low);
    if (lam.low < lam.high) {
      const double low = std::log(lam.low);
      const double high = std::log(lam.high);
      for (Index i = 0; i < in.X().rows; ++i) {
        penalties[i] = std::exp(low + (high - low) * plan.of_row(i).uniform());
      }
    }
    Record result{{"lams", penalties}, {"parents", index_range(0, in.X().rows)}};
    result.set("X", smoothing_splines(context, in.X(), penalties));
    return result;
  }
};

}  // namespace

void declare_random_blur(Registry& registry) {
  {
    Declaration<GaussianJitter> m(registry, "gauss_jitter", "GaussianJitter", Kind::kAugmenter);
    m.describe(
        "Smooths with a Gaussian of uniform width, cut at four deviations, reflecting the spectrum "
        "at its ends. It adds no noise.");
    m.parameter("sigma", &GaussianJitter::sigma, "The deviation's range, in channels.").at_least(0);
    declare_augment(m, AxisUse::kNone, "sigmas");
  }
  {
    using Method = InstrumentBroadening;
    Declaration<Method> m(registry, "aug_instrument_broaden", "InstrumentBroadening",
                          Kind::kAugmenter);
    m.describe(
        "Lowers the resolution with a Gaussian, as gauss_jitter does. To go from a resolution a to "
        "b, use the root of b^2 - a^2. An uneven axis counts as having its median spacing.");
    m.parameter("fwhm", &Method::fwhm,
                "The full width at half maximum, or a range to draw it from, in the axis's units, "
                "or in channels without one.")
        .at_least(0);
    declare_augment(m, AxisUse::kOptional, "fwhms");
  }
  {
    Declaration<UnsharpMask> m(registry, "unsharp_mask", "UnsharpMask", Kind::kAugmenter);
    m.describe(
        "Sharpens by adding a uniform multiple of what Gaussian smoothing would remove. The "
        "spectrum is reflected at its ends.");
    m.parameter("amount", &UnsharpMask::amount, "The multiple's range.");
    m.parameter("sigma", &UnsharpMask::sigma, "The Gaussian's deviation, in channels.").at_least(0);
    declare_augment(m, AxisUse::kNone, "amounts");
  }
  {
    using Method = SplineSmoothing;
    Declaration<Method> m(registry, "aug_spline_smoothing", "SplineSmoothing", Kind::kAugmenter);
    m.describe(
        "Replaces the spectrum by its cubic smoothing spline on the channel numbers, with a "
        "penalty whose logarithm is uniform. Fewer than three channels stay as they are.",
        "Reinsch (1967)");
    m.parameter("lam", &Method::lam,
                "The weight of the squared second derivative, or a range to draw it from.")
        .between(0, 1e10);
    declare_augment(m, AxisUse::kNone, "lams");
  }
}

}  // namespace overtone
