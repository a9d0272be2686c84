#include <algorithm>
#include <cmath>

#include "methods/shared/augmenter.h"
#include "methods/shared/convolution.h"

namespace overtone {
namespace {

struct GaussianNoise final : Augmenter {
  double sigma = 0.01;
  bool relative = true;
  Index smoothing_width = 1;

  void check(Index channels) const override {
    require(smoothing_width % 2 == 1 && smoothing_width <= channels,
            "smoothing_width must be odd and at most the ", channels, " feature(s) of X; got ",
            smoothing_width);
  }

  /// Their squares sum to one, so that smoothing keeps the noise's variance.
  Vector taps(const VectorOps& ops) const {
    const auto width = static_cast<double>(smoothing_width);
    Vector values = gaussian_taps(width / 6, 3 * (width - 1) / width);
    ops.shift_and_scale(values, 0, 1 / std::sqrt(ops.dot(values, values)), values.data());
    return values;
  }

  Record augment(const Context& context, const Inputs& in) const {
    const Vector kernel = taps(VectorOps(context));
    const auto alter = [&](Copy& c) {
      const Index count = c.size() + smoothing_width - 1;
      const double* noise = c.normals(count);
      if (smoothing_width > 1) {
        double* smooth = c.scratch(c.size());
        c.ops.slide(Span(noise, count), kernel, smooth);
        noise = smooth;
      }
      const double scale = relative ? sigma * c.ops.deviation(c.x) : sigma;
      for (Index j = 0; j < c.size(); ++j) c.out[j] = c.x[j] + scale * noise[j];
    };
    return copies(context, in, alter, 1 + smoothing_width / 16);
  }
};

struct HeteroscedasticNoise final : Augmenter {
  double base = 0.001;
  double slope = 0.005;

  Record augment(const Context& context, const Inputs& in) const {
    return copies(context, in, [&](Copy& c) {
      const double* noise = c.normals(c.size());
      for (Index j = 0; j < c.size(); ++j) {
        c.out[j] = c.x[j] + (base + slope * std::abs(c.x[j])) * noise[j];
      }
    });
  }
};

struct MultiplicativeNoise final : Augmenter {
  double sigma = 0.05;
  bool per_channel = false;

  Record augment(const Context& context, const Inputs& in) const {
    return copies(context, in, [&](Copy& c) {
      if (!per_channel) {
        return c.ops.times(c.x, c.report("gains", c.normal(1, sigma)), c.out);
      }
      const double* noise = c.normals(c.size());
      for (Index j = 0; j < c.size(); ++j) c.out[j] = (1 + sigma * noise[j]) * c.x[j];
    });
  }
};

struct RandomXOperation final : Augmenter {
  std::string op = "mul";
  Interval range{0.97, 1.03};

  void check(Index /*channels*/) const override {
    require(op == "mul" || (range.low <= 0 && range.high >= 0), "range must include 0 when op is '",
            op, "'; got (", range.low, ", ", range.high, ")");
  }

  Record augment(const Context& context, const Inputs& in) const {
    const bool multiplies = op == "mul";
    const Interval drawn = op == "sub" ? Interval{-range.high, -range.low} : range;
    return copies(context, in, [&](Copy& c) {
      const double* values = c.uniforms(c.size(), drawn);
      if (multiplies) {
        for (Index j = 0; j < c.size(); ++j) c.out[j] = c.x[j] * values[j];
      } else {
        for (Index j = 0; j < c.size(); ++j) c.out[j] = c.x[j] + values[j];
      }
    });
  }
};

struct SpikeNoise final : Augmenter {
  WholeInterval n_spikes{1, 3};
  Interval amplitude{-0.5, 0.5};

  void check(Index channels) const override {
    require(n_spikes.high <= channels, "n_spikes must be at most the ", channels,
            " feature(s) of X; got ", n_spikes.high);
  }

  Record augment(const Context& context, const Inputs& in) const {
    const auto alter = [&](Copy& c) {
      const Index count = c.report_whole("counts", c.whole(n_spikes));
      Index* channels = c.report_whole_row("channels", n_spikes.high);
      double* amplitudes = c.report_row("amplitudes", n_spikes.high);
      // Floyd's sampling without replacement.
      for (Index k = 0; k < count; ++k) {
        const Index top = c.size() - count + k;
        const Index channel = c.whole({0, top});
        channels[k] = std::find(channels, channels + k, channel) == channels + k ? channel : top;
        amplitudes[k] = c.uniform(amplitude);
      }
      c.keep();
      for (Index k = 0; k < count; ++k) c.out[channels[k]] += amplitudes[k];
    };
    return copies(context, in, alter, 1 + n_spikes.high * n_spikes.high / in.X().cols);
  }
};

}  // namespace

void declare_random_noise(Registry& registry) {
  {
    Declaration<GaussianNoise> m(registry, "aug_gaussian_noise", "GaussianNoise", Kind::kAugmenter);
    m.describe(
        "Adds Gaussian noise, white or smoothed. Relative noise leaves a flat spectrum as it is.");
    m.parameter("sigma", &GaussianNoise::sigma, "The noise's standard deviation.").at_least(0);
    m.parameter("relative", &GaussianNoise::relative,
                "Multiply sigma by the spectrum's standard deviation (divisor n).");
    m.parameter("smoothing_width", &GaussianNoise::smoothing_width,
                "The odd length of a Gaussian filter on the noise, six deviations long. It "
                "correlates the noise without weakening it.")
        .at_least(1);
    declare_augment(m, AxisUse::kNone, "");
  }
  {
    using Method = HeteroscedasticNoise;
    Declaration<Method> m(registry, "aug_hetero_noise", "HeteroscedasticNoise", Kind::kAugmenter);
    m.describe("Adds Gaussian noise whose standard deviation is base + slope |x|.");
    m.parameter("base", &Method::base, "The deviation where the signal is zero.").at_least(0);
    m.parameter("slope", &Method::slope, "Its growth with the signal's size.").at_least(0);
    declare_augment(m, AxisUse::kNone, "");
  }
  {
    using Method = MultiplicativeNoise;
    Declaration<Method> m(registry, "aug_multiplicative_noise", "MultiplicativeNoise",
                          Kind::kAugmenter);
    m.describe("Multiplies by a normal gain with a mean of one.");
    m.parameter("sigma", &Method::sigma, "The gain's standard deviation.").at_least(0);
    m.parameter("per_channel", &Method::per_channel,
                "Draw a gain for each channel, not one for the spectrum.");
    declare_augment(m, AxisUse::kNone, "gains, unless they are per channel");
  }
  {
    using Method = RandomXOperation;
    Declaration<Method> m(registry, "aug_random_x_operation", "RandomXOperation", Kind::kAugmenter);
    m.describe("Multiplies, raises or lowers each value by its own uniform draw.");
    m.parameter("op", &Method::op, "The operation.").one_of({"mul", "add", "sub"});
    m.parameter("range", &Method::range, "Of the draws. To add or subtract, it must include 0.");
    declare_augment(m, AxisUse::kNone, "");
  }
  {
    Declaration<SpikeNoise> m(registry, "aug_spike_noise", "SpikeNoise", Kind::kAugmenter);
    m.describe("Spikes such as cosmic rays: adds uniform amplitudes to a few distinct channels.");
    m.parameter("n_spikes", &SpikeNoise::n_spikes, "How many, or a range to draw that from.")
        .at_least(0);
    m.parameter("amplitude", &SpikeNoise::amplitude, "The range; for Raman, use a positive one.");
    m.info.narrow_example = {{"n_spikes", 1}};
    declare_augment(m, AxisUse::kNone, "counts, and as many channels and amplitudes, then zeros");
  }
}

}  // namespace overtone
