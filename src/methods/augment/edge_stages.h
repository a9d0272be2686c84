#pragma once

// What instruments do near the ends of their range. Each stage may work in place.

#include <algorithm>
#include <array>
#include <cmath>

#include "methods/shared/augmenter.h"
#include "methods/shared/idle_options.h"

namespace overtone::edges {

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

  void warn_of_idle(const Context& context) const override {
    if (kind == "smile" || kind == "frown")
      warn_if_set(context, *this, {"asymmetry", "asymmetry_jitter"}, "on a smile or a frown");
  }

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

inline constexpr std::array<Detector, 5> kDetectors{{{"generic_nir", {900, 1700}, 0.006, 0.35},
                                                     {"ingaas_standard", {1000, 1600}, 0.008, 0.30},
                                                     {"ingaas_extended", {1100, 2200}, 0.005, 0.20},
                                                     {"pbs", {1000, 2800}, 0.004, 0.25},
                                                     {"silicon_ccd", {400, 900}, 0.015, 0.10}}};

inline Names detector_names() {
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

  void warn_of_idle(const Context& context) const override {
    if (!baseline) warn_if_set(context, *this, {"baseline_height"}, "without baseline");
  }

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

}  // namespace overtone::edges
