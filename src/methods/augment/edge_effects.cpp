// What instruments do near the ends of their range. Each stage may work in place.

#include <algorithm>
#include <array>
#include <cmath>

#include "methods/shared/augmenter.h"

namespace overtone {
namespace {

struct Stage : Augmenter {
  /// The result refers to this stage.
  virtual Alteration alteration(Index channels) const = 0;

  Record augment(const Context& context, const Inputs& in) const {
    return copies(context, in, alteration(in.X().cols));
  }
};

struct TruncatedPeak final : Stage {
  static constexpr const char* kName = "aug_truncated_peak";
  double probability = 0.3;
  Interval amplitude{0.01, 0.1};
  Interval width{50, 200};
  Interval distance{0.5, 1.5};
  bool left = true;
  bool right = true;

  Alteration alteration(Index /*channels*/) const override {
    const Span at = nanometres();
    const std::array ends{std::ranges::min(at), std::ranges::max(at)};
    return [this, at, ends](Copy& c) {
      c.keep();
      double* amplitudes = c.report_row("amplitudes", 2);
      double* widths = c.report_row("widths", 2);
      double* centres = c.report_row("centers", 2);
      double* tail = c.scratch(c.size());
      for (Index side = 0; side < 2; ++side) {
        const bool present = c.uniform() < probability && (side == 0 ? left : right);
        const double height = c.uniform(amplitude);
        widths[side] = c.uniform(width);
        centres[side] = ends[side] + (side == 0 ? -1 : 1) * widths[side] * c.uniform(distance);
        if (!present) continue;
        amplitudes[side] = height;
        c.ops.shift_and_scale(at, centres[side], 1 / widths[side], tail);
        // The floor keeps the far tail clear of subnormal numbers, which are slow.
        for (Index j = 0; j < c.size(); ++j) tail[j] = std::max(-tail[j] * tail[j] / 2, -600.0);
        c.ops.exp(Span(tail, c.size()), tail);
        c.ops.add(height, Span(tail, c.size()), c.out);
      }
    };
  }
};

struct EdgeCurvature final : Stage {
  static constexpr const char* kName = "aug_edge_curvature";
  enum Shape { kSmile, kFrown, kAsymmetric };
  static Names kinds() { return {"smile", "frown", "asymmetric", "random"}; }

  double strength = 0.02;
  std::string kind = "random";
  double asymmetry = 0;
  double focus = 0.7;
  double jitter = 0.1;
  double asymmetry_jitter = 0.2;

  Alteration alteration(Index channels) const override {
    const Vector u = unit_positions(channels);
    Matrix halves(2, channels);
    for (Index j = 0; j < channels; ++j) {
      halves[u[j] < 0 ? 0 : 1][j] = std::pow(std::abs(u[j]) / 2, 2 + 2 * focus);
    }
    const Names names = kinds();
    const Index chosen = std::ranges::find(names, kind) - names.begin();
    return [this, halves, chosen](Copy& c) {
      const double size = c.report("curvatures", strength * c.normal(1, jitter));
      const Index shape = c.report_whole("kinds", chosen > kAsymmetric ? c.whole({0, 2}) : chosen);
      double* factors = c.report_row("factors", 2);
      factors[0] = factors[1] = shape == kSmile ? 2 : -2;
      if (shape == kAsymmetric) {
        const double lean = asymmetry + c.uniform({-asymmetry_jitter, asymmetry_jitter});
        const double sign = c.uniform() < 0.5 ? -1 : 1;
        factors[0] = sign * (1 + std::clamp(lean, -1.0, 1.0));
        factors[1] = sign * (1 - std::clamp(lean, -1.0, 1.0));
      }
      const std::array weights{size * factors[0], size * factors[1]};
      c.ops.affine(c.x, 1, 0, weights.data(), halves, c.out);
    };
  }
};

struct StrayLight final : Stage {
  static constexpr const char* kName = "aug_stray_light";
  double fraction = 0.001;
  double edge_gain = 2;
  double edge_width = 0.1;
  double jitter = 0.1;

  Alteration alteration(Index channels) const override {
    Vector profile(channels, 1.0);
    const auto edge = static_cast<Index>(edge_width * static_cast<double>(channels));
    for (Index j = 0; j < edge; ++j) {
      const double v = static_cast<double>(j) / static_cast<double>(std::max<Index>(edge - 1, 1));
      profile[j] = profile[channels - 1 - j] = 1 + (edge_gain - 1) / (1 + std::exp(5 * v - 2.5));
    }
    return [this, profile](Copy& c) {
      const double stray = c.report("fractions", fraction * std::max(0.0, c.normal(1, jitter)));
      if (stray == 0) return c.keep();
      c.ops.stray_light(c.x, stray, profile.data(), c.out);
    };
  }
};

struct Detector {
  const char* name;
  Interval best_range;
  double decay;
  double min_sensitivity;
};

constexpr std::array<Detector, 5> kDetectors{{{"generic_nir", {900, 1700}, 0.006, 0.35},
                                              {"ingaas_standard", {1000, 1600}, 0.008, 0.30},
                                              {"ingaas_extended", {1100, 2200}, 0.005, 0.20},
                                              {"pbs", {1000, 2800}, 0.004, 0.25},
                                              {"silicon_ccd", {400, 900}, 0.015, 0.10}}};

Names detector_names() {
  Names names;
  for (const Detector& detector : kDetectors) names.emplace_back(detector.name);
  return names;
}

struct DetectorRolloff final : Stage {
  static constexpr const char* kName = "aug_detector_rolloff";
  std::string detector = "generic_nir";
  double strength = 1;
  double noise = 0.02;
  bool baseline = true;
  double baseline_height = 0.01;
  std::optional<Interval> best_range;
  std::optional<double> decay;
  std::optional<double> min_sensitivity;

  Alteration alteration(Index channels) const override {
    const Span at = nanometres();
    const Detector& preset =
        *std::ranges::find_if(kDetectors, [&](const Detector& d) { return detector == d.name; });
    const Interval best = best_range.value_or(preset.best_range);
    const double least = min_sensitivity.value_or(preset.min_sensitivity);
    Vector scales(channels);
    Vector lifts(channels);
    // The channels from the first that changes to the last.
    Index first = channels;
    Index last = channels;
    for (Index j = 0; j < channels; ++j) {
      const double beyond = std::max({best.low - at[j], at[j] - best.high, 0.0});
      const double lost =
          (least - 1) * std::expm1(-decay.value_or(preset.decay) * strength * beyond);
      scales[j] = noise * lost / (1 - lost);
      lifts[j] = baseline ? baseline_height * strength * lost : 0;
      if (lost == 0) continue;
      first = std::min(first, j);
      last = j + 1;
    }
    return [scales, lifts, first, last](Copy& c) {
      c.keep();
      const double* draws = c.normals(last - first);
      for (Index j = first; j < last; ++j) c.out[j] += scales[j] * draws[j - first] + lifts[j];
    };
  }
};

struct EdgeArtifacts final : Augmenter {
  double strength = 1;
  std::string detector = "generic_nir";
  bool truncated_peak = true;
  bool curvature = true;
  bool stray_light = true;
  bool rolloff = true;

  Record augment(const Context& context, const Inputs& in) const {
    nanometres();
    TruncatedPeak peaks;
    peaks.amplitude = {strength * peaks.amplitude.low, strength * peaks.amplitude.high};
    EdgeCurvature bend;
    bend.strength *= strength;
    StrayLight stray;
    stray.fraction *= strength;
    DetectorRolloff fading;
    fading.strength *= strength;
    fading.detector = detector;

    std::vector<std::pair<std::uint64_t, Alteration>> stages;
    const auto add = [&](bool wanted, auto& stage) {
      stage.axis = axis;
      if (wanted) stages.emplace_back(stream_named(stage.kName), stage.alteration(in.X().cols));
    };
    add(truncated_peak, peaks);
    add(curvature, bend);
    add(stray_light, stray);
    add(rolloff, fading);
    return copies(context, in, [&](Copy& c) {
      for (const auto& [stream, alter] : stages) {
        c.use_stream(stream);
        alter(c);
        c.x = Span(c.out, c.size());
      }
      c.keep();
    });
  }
};

void declare_truncated_peak(Registry& registry) {
  using Method = TruncatedPeak;
  Declaration<Method> m(registry, Method::kName, "TruncatedPeak", Kind::kAugmenter);
  m.describe("Adds the tail of a Gaussian band whose center lies just outside the measured range.");
  m.parameter("probability", &Method::probability, "The chance of a band at each end.")
      .between(0, 1);
  m.parameter("amplitude", &Method::amplitude, "The range of its height.");
  m.parameter("width", &Method::width, "The range of its standard deviation, in nm.")
      .at_least(0.001);
  m.parameter("distance", &Method::distance, "The range of its distance from the end, in widths.")
      .at_least(0);
  m.parameter("left", &Method::left, "Allow a band below the shortest wavelength.");
  m.parameter("right", &Method::right, "Allow a band above the longest.");
  declare_augment(m, AxisUse::kNanometres,
                  "amplitudes (0 for no band), widths and centers, left and right");
}

void declare_edge_curvature(Registry& registry) {
  using Method = EdgeCurvature;
  Declaration<Method> m(registry, Method::kName, "EdgeCurvature", Kind::kAugmenter);
  m.describe(
      "Adds a baseline that bends at both ends: a curvature, times a factor for each half, times "
      "|u/2|^(2 + 2 focus), where u is the axis mapped to [-1, 1].");
  m.parameter("strength", &Method::strength, "The mean curvature.").at_least(0);
  m.parameter("kind", &Method::kind,
              "The factors are 2 for a smile and -2 for a frown. Asymmetric ones are 1 + a on the "
              "lower half and 1 - a on the upper, with one random sign.")
      .one_of(Method::kinds());
  m.parameter("asymmetry", &Method::asymmetry, "The mean of a, which is clipped to [-1, 1].");
  m.parameter("focus", &Method::focus, "More keeps the bend nearer the ends.").at_least(0);
  m.parameter("jitter", &Method::jitter, "The curvature's relative deviation.").at_least(0);
  m.parameter("asymmetry_jitter", &Method::asymmetry_jitter,
              "a is uniform within this of its mean.")
      .at_least(0);
  declare_augment(m, AxisUse::kOptional,
                  "curvatures, kinds (0 smile, 1 frown, 2 asymmetric) and the halves' factors");
}

void declare_stray_light(Registry& registry) {
  using Method = StrayLight;
  Declaration<Method> m(registry, Method::kName, "StrayLight", Kind::kAugmenter);
  m.describe(
      "Stray light, which flattens high absorbances: A becomes -log10((10^-A + s) / (1 + s)). It "
      "needs absorbance.");
  m.parameter("fraction", &Method::fraction, "The mean of s, away from the ends.").between(0, 1);
  m.parameter("edge_gain", &Method::edge_gain,
              "Towards each end, s is multiplied by a logistic curve from 1 to nearly this.")
      .between(0, 1000);
  m.parameter("edge_width", &Method::edge_width,
              "The share of the channels that each curve covers.")
      .between(0, 0.5);
  m.parameter("jitter", &Method::jitter, "The relative deviation of s, which stays at least 0.")
      .between(0, 100);
  declare_augment(m, AxisUse::kNone, "fractions");
}

void declare_detector_rolloff(Registry& registry) {
  using Method = DetectorRolloff;
  Declaration<Method> m(registry, Method::kName, "DetectorRolloff", Kind::kAugmenter);
  m.describe(
      "A detector's sensitivity S falls exponentially from 1 outside its best range, which adds "
      "noise and a baseline to absorbance there.");
  m.parameter("detector", &Method::detector,
              "The best ranges are 900-1700, 1000-1600, 1100-2200, 1000-2800 and 400-900 nm.")
      .one_of(detector_names());
  m.parameter("strength", &Method::strength, "Multiplies the decay and the baseline.").at_least(0);
  m.parameter("noise", &Method::noise, "The noise's deviation is this times 1/S - 1.").at_least(0);
  m.parameter("baseline", &Method::baseline, "Add the baseline.");
  m.parameter("baseline_height", &Method::baseline_height, "The baseline is this times 1 - S.");
  m.parameter("best_range", &Method::best_range, "In nm; none means the detector's.");
  m.parameter("decay", &Method::decay,
              "The rate of the fall, for each nm; none means the detector's.")
      .at_least(0);
  m.parameter("min_sensitivity", &Method::min_sensitivity,
              "What S falls towards; none means the detector's.")
      .between(1e-6, 1);
  declare_augment(m, AxisUse::kNanometres, "");
}

void declare_edge_artifacts(Registry& registry) {
  using Method = EdgeArtifacts;
  Declaration<Method> m(registry, "aug_edge_artifacts_combined", "EdgeArtifacts", Kind::kAugmenter);
  m.describe(
      "aug_truncated_peak, aug_edge_curvature, aug_stray_light and aug_detector_rolloff in turn, "
      "each with the numbers that it would draw by itself.");
  m.parameter("strength", &Method::strength,
              "Multiplies their default amplitude, strength, fraction and strength.")
      .between(0, 1000);
  m.parameter("detector", &Method::detector, "For the roll-off.").one_of(detector_names());
  m.parameter("truncated_peak", &Method::truncated_peak, "Add truncated peaks.");
  m.parameter("curvature", &Method::curvature, "Bend the ends.");
  m.parameter("stray_light", &Method::stray_light, "Add stray light.");
  m.parameter("rolloff", &Method::rolloff, "Add the detector's roll-off.");
  declare_augment(m, AxisUse::kNanometres, "all that the stages report");
}

}  // namespace

void declare_edge_effects(Registry& registry) {
  declare_truncated_peak(registry);
  declare_edge_curvature(registry);
  declare_stray_light(registry);
  declare_detector_rolloff(registry);
  declare_edge_artifacts(registry);
}

}  // namespace overtone
