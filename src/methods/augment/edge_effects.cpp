#include "methods/augment/edge_stages.h"

namespace overtone {
namespace {

using namespace edges;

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
  m.describe("Adds the tail of a Gaussian band whose centre lies just outside the measured range.");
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
