// Choosing channels, and then editing them.

#include <algorithm>
#include <cmath>

#include "core/axis.h"
#include "core/statistics.h"
#include "methods/shared/augmenter.h"

namespace overtone {
namespace {

/// The drawn bands of one spectrum. Places that it does not use have a width of zero.
struct Bands {
  const Index* starts;
  const Index* widths;
  Index count;
};

struct BandDamage : Augmenter {
  WholeInterval n_bands{1, 1};
  WholeInterval width{5, 20};

  void check(Index channels) const override {
    check_count("n_bands", n_bands.high, channels);
    require(width.high <= channels, "width must be at most the ", channels,
            " feature(s) of X; got ", width.high);
  }

  Bands draw_bands(Copy& c, bool any = true) const {
    Index* starts = c.report_whole_row("starts", n_bands.high);
    Index* widths = c.report_whole_row("widths", n_bands.high);
    const Index count = any ? c.whole(n_bands) : 0;
    for (Index b = 0; b < count; ++b) {
      widths[b] = c.whole(width);
      starts[b] = c.whole({0, c.size() - widths[b]});
    }
    return {starts, widths, count};
  }
};

/// Hides runs of channels, which must come in the order of their starts. Runs that overlap or touch
/// are hidden as one, so that no hidden value shows through.
class Hider {
 public:
  /// With positions, it joins the channels on either side by a line; with none, it writes zeros.
  Hider(Copy& copy, Span positions) : copy_(copy), at_(positions) {}

  void hide(Index first, Index last) {
    if (first > last_) {
      finish();
      first_ = first;
    }
    last_ = std::max(last_, last);
  }

  void finish() const {
    if (at_.empty()) return std::fill(copy_.out + first_, copy_.out + last_, 0.0);
    if (last_ - first_ == copy_.size()) return;
    const Index left = first_ > 0 ? first_ - 1 : last_;
    const Index right = last_ < copy_.size() ? last_ : left;
    const Span x = copy_.x;
    for (Index j = first_; j < last_; ++j) {
      const double share = left == right ? 0 : (at_[j] - at_[left]) / (at_[right] - at_[left]);
      copy_.out[j] = x[left] + share * (x[right] - x[left]);
    }
  }

 private:
  Copy& copy_;
  Span at_;
  Index first_ = 0;
  Index last_ = 0;
};

/// The positions that a Hider needs in this mode.
Vector positions_for(const std::string& mode, Vector positions) {
  if (mode == "zero") return {};
  require(is_monotonic(positions), "mode 'interp' needs wavelengths that rise or fall throughout");
  return positions;
}

struct BandMask final : BandDamage {
  std::string mode = "interp";

  BandMask() { n_bands = {1, 3}; }

  Record augment(const Context& context, const Inputs& in) const {
    const Vector at = positions_for(mode, positions(in.X().cols));
    return copies(context, in, [&](Copy& c) {
      const Bands bands = draw_bands(c);
      c.keep();
      Indices order = index_range(0, bands.count);
      std::ranges::sort(order, {}, [&](Index b) { return bands.starts[b]; });
      Hider hider(c, at);
      for (const Index b : order) hider.hide(bands.starts[b], bands.starts[b] + bands.widths[b]);
      hider.finish();
    });
  }
};

struct BandPerturbation final : BandDamage {
  Interval gain{0.9, 1.1};
  Interval offset{-0.01, 0.01};

  BandPerturbation() { n_bands = {3, 3}; }

  Record augment(const Context& context, const Inputs& in) const {
    return copies(context, in, [&](Copy& c) {
      const Bands bands = draw_bands(c);
      double* gains = c.report_row("gains", n_bands.high);
      double* offsets = c.report_row("offsets", n_bands.high);
      for (Index b = 0; b < bands.count; ++b) {
        gains[b] = c.uniform(gain);
        offsets[b] = c.uniform(offset);
      }
      c.keep();
      for (Index b = 0; b < bands.count; ++b) {
        for (double& value : std::span(c.out + bands.starts[b], bands.widths[b])) {
          value = gains[b] * value + offsets[b];
          if (std::isinf(value)) refuse("gain is too large: overlapping bands overflow");
        }
      }
    });
  }
};

struct DeadBand final : BandDamage {
  double noise_std = 0.05;
  double probability = 1;

  DeadBand() { width = {10, 30}; }

  Record augment(const Context& context, const Inputs& in) const {
    return copies(context, in, [&](Copy& c) {
      const Bands bands = draw_bands(c, c.uniform() < probability);
      c.keep();
      for (Index b = 0; b < bands.count; ++b) {
        const Span noise(c.normals(bands.widths[b]), bands.widths[b]);
        c.ops.shift_and_scale(noise, 0, noise_std, c.out + bands.starts[b]);
      }
    });
  }
};

struct LocalClip final : BandDamage {
  double percentile = 90;

  Record augment(const Context& context, const Inputs& in) const {
    return copies(context, in, [&](Copy& c) {
      const Bands bands = draw_bands(c);
      c.keep();
      for (Index b = 0; b < bands.count; ++b) {
        const std::span band(c.out + bands.starts[b], bands.widths[b]);
        const double cap = quantile(Vector(band.begin(), band.end()), percentile / 100);
        for (double& value : band) value = std::min(value, cap);
      }
    });
  }
};

struct ChannelDropout final : Augmenter {
  double probability = 0.01;
  std::string mode = "interp";

  /// The runs of survivors are geometric, so the work follows the number of dropped channels.
  Index drop(Copy& c, Hider& hider) const {
    constexpr Index kBatch = 16;
    const double rate = std::log1p(-probability);
    Index dropped = 0;
    for (Index j = 0;;) {
      double* logs = c.uniforms(kBatch);
      c.ops.shift_and_scale(Span(logs, kBatch), 1, -1, logs);
      c.ops.log(Span(logs, kBatch), logs);
      for (Index k = 0; k < kBatch; ++k, ++j, ++dropped) {
        const double survivors = logs[k] / rate;
        if (survivors >= static_cast<double>(c.size() - j)) return dropped;
        j += static_cast<Index>(survivors);
        hider.hide(j, j + 1);
      }
    }
  }

  Record augment(const Context& context, const Inputs& in) const {
    const Vector at = positions_for(mode, positions(in.X().cols));
    return copies(context, in, [&](Copy& c) {
      c.keep();
      Hider hider(c, at);
      c.report_whole("counts", probability > 0 ? drop(c, hider) : 0);
      hider.finish();
    });
  }
};

template <class Method>
void declare_bands(Declaration<Method>& m) {
  m.parameter("n_bands", &BandDamage::n_bands, "How many bands, or a range to draw that from.")
      .at_least(0);
  m.parameter("width", &BandDamage::width,
              "The range of a band's width, in channels. It lies anywhere that it fits.")
      .at_least(1);
  m.info.narrow_example = {{"width", 1}};
}

constexpr const char* kModeHelp =
    "Join the nearest surviving channels by a line along the axis, or write zeros. At an end of "
    "the axis the line is level; if no channel survives, it leaves the spectrum as it is.";

}  // namespace

void declare_local_damage(Registry& registry) {
  {
    Declaration<BandMask> m(registry, "band_mask", "BandMask", Kind::kAugmenter);
    m.describe("Hides random bands. Bands that overlap or touch are hidden as one.",
               "Park et al. (2019)");
    declare_bands(m);
    m.parameter("mode", &BandMask::mode, kModeHelp).one_of({"interp", "zero"});
    declare_augment(m, AxisUse::kOptional, "the bands' starts, and widths (0 for no band)");
  }
  {
    using Method = BandPerturbation;
    Declaration<Method> m(registry, "band_perturb", "BandPerturbation", Kind::kAugmenter);
    m.describe("Gives each of some random bands a uniform gain and offset. Overlaps compound.");
    declare_bands(m);
    m.parameter("gain", &Method::gain, "The gain's range.");
    m.parameter("offset", &Method::offset, "The offset's range.");
    declare_augment(m, AxisUse::kNone,
                    "the bands' starts, widths (0 for no band), gains and offsets");
  }
  {
    Declaration<DeadBand> m(registry, "aug_dead_band", "DeadBand", Kind::kAugmenter);
    m.describe("A dead part of the detector: replaces random bands by Gaussian noise about zero.");
    declare_bands(m);
    m.parameter("noise_std", &DeadBand::noise_std, "The noise's standard deviation.").at_least(0);
    m.parameter("probability", &DeadBand::probability, "The chance that a spectrum is affected.")
        .between(0, 1);
    declare_augment(m, AxisUse::kNone, "the bands' starts, and widths (0 for no band)");
  }
  {
    Declaration<LocalClip> m(registry, "local_clip", "LocalClip", Kind::kAugmenter);
    m.describe("Local saturation: caps each of some random bands, in turn, at its own percentile.");
    declare_bands(m);
    m.parameter("percentile", &LocalClip::percentile, "It interpolates between the band's values.")
        .between(0, 100);
    declare_augment(m, AxisUse::kNone, "the bands' starts, and widths (0 for no band)");
  }
  {
    Declaration<ChannelDropout> m(registry, "channel_dropout", "ChannelDropout", Kind::kAugmenter);
    m.describe("Drops channels independently of each other. The rest are not rescaled.");
    m.parameter("probability", &ChannelDropout::probability, "Each channel's chance to be dropped.")
        .between(0, 1);
    m.parameter("mode", &ChannelDropout::mode, kModeHelp).one_of({"interp", "zero"});
    declare_augment(m, AxisUse::kOptional, "counts of dropped channels");
  }
}

}  // namespace overtone
