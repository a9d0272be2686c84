// Temperature and moisture. The constants are plausible working values, not measurements.

#include <algorithm>
#include <cmath>

#include "methods/shared/augmenter.h"
#include "methods/shared/blur.h"
#include "methods/shared/convolution.h"
#include "methods/shared/normal_law.h"

namespace overtone {
namespace {

/// A weight below this changes no value by more than rounding does.
constexpr double kNegligible = 1e-16;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

Matrix table(Index columns, std::initializer_list<double> values) {
  return Matrix(MatrixView(values.begin(), std::ssize(values) / columns, columns));
}

struct Temperature final : Augmenter {
  enum Column { kLow, kHigh, kShift, kIntensity, kBroadening, kColumns };

  Interval delta{-5, 5};
  bool shift = true;
  bool intensity = true;
  bool broadening = true;
  Matrix regions = table(kColumns, {
                                       1380, 1420, -0.10, 0.003,   0.0008,  // free water
                                       1400, 1520, -0.30, -0.002,  0.0010,  // O-H first overtone
                                       1440, 1500, -0.35, -0.004,  0.0015,  // bound water
                                       1490, 1560, -0.20, -0.0015, 0.0010,  // N-H first overtone
                                       1650, 1780, -0.05, -0.0005, 0.0008,  // C-H first overtone
                                       1900, 2000, -0.40, -0.003,  0.0012,  // O-H combination
                                   });
  double softness = 2;

  /// A region's weights on the channels where they matter.
  struct Gate {
    Span region;
    Index first = 0;
    Vector weights;
    double spacing = 1;

    /// In channels.
    double sigma(double change) const {
      const double growth = region[kBroadening] * change;
      const double fwhm = (region[kHigh] - region[kLow]) * std::sqrt(growth * (2 + growth));
      return fwhm / (kFwhmPerSigma * spacing);
    }
  };

  void check(Index channels) const override {
    check_table("regions", regions, kColumns, "low, high, shift, intensity, broadening");
    check_count("the number of regions", regions.rows(), channels);
    for (Index r = 0; r < regions.rows(); ++r) {
      require(regions[r][kLow] < regions[r][kHigh] && regions[r][kBroadening] >= 0,
              "regions need low below high and no negative broadening, unlike row ", r);
    }
  }

  std::vector<Gate> gates_on(Span at) const {
    std::vector<Gate> gates;
    for (Index r = 0; r < regions.rows(); ++r) {
      Gate gate{regions.row(r)};
      for (Index j = 0; j < std::ssize(at); ++j) {
        const double weight = logistic((at[j] - regions[r][kLow]) / softness) *
                              logistic((regions[r][kHigh] - at[j]) / softness);
        if (weight < kNegligible) continue;
        if (gate.weights.empty()) gate.first = j;
        gate.weights.push_back(weight);
      }
      if (gate.weights.empty()) continue;
      const bool alone = gate.weights.size() == 1;
      gate.spacing = median_spacing(alone ? at : at.subspan(gate.first, gate.weights.size()));
      gates.push_back(std::move(gate));
    }
    return gates;
  }

  static void broaden(Copy& c, const Gate& gate, double change, double* blurred) {
    const Index count = std::ssize(gate.weights);
    blur(c, Span(c.out, c.size()), gaussian_taps(gate.sigma(change)), gate.first, count, blurred);
    double* part = c.out + gate.first;
    for (Index j = 0; j < count; ++j) part[j] += gate.weights[j] * (blurred[j] - part[j]);
  }

  Record augment(const Context& context, const Inputs& in) const {
    const Span at = nanometres();
    const AxisWarp warp(at);
    const std::vector<Gate> gates = gates_on(at);
    const VectorOps ops(context);
    Vector moves(at.size(), 0.0);
    Vector gains(at.size(), 0.0);
    for (const Gate& gate : gates) {
      if (shift) ops.add(gate.region[kShift], gate.weights, &moves[gate.first]);
      if (intensity) ops.add(gate.region[kIntensity], gate.weights, &gains[gate.first]);
      if (broadening && delta.high > 0) check_blur("delta", gate.sigma(delta.high), in.X().cols);
    }
    if (gates.empty()) warn(context, "none of the regions lies on the axis, so nothing changes");

    return copies(context, in, [&](Copy& c) {
      const double change = c.report("deltas", c.uniform(delta));
      double* work = c.scratch(c.size());
      c.ops.shift_and_scale(moves, 0, change, work);
      warp.apply(c.ops, c.x, work, c.out);
      for (Index j = 0; j < c.size(); ++j) c.out[j] *= 1 + change * gains[j];
      if (!broadening || change <= 0) return;
      // In turn: summed, the blends of overlapping regions would amplify noise.
      for (const Gate& gate : gates) broaden(c, gate, change, work);
    });
  }
};

struct Moisture final : Augmenter {
  Interval delta{-0.1, 0.1};
  double reference = 0.5;
  double free_fraction = 0.3;
  double steepness = 8;
  double bound_shift = 25;
  Interval moisture{0.1, 0.1};
  double reference_moisture = 0.1;
  Matrix shift_bands = table(3, {1435, 50, 1, 1930, 40, 0.8});
  Matrix water_bands = table(3, {1435, 40, 0.1, 1930, 35, 0.1});

  static void check_bands(std::string_view name, const Matrix& bands, Index channels) {
    check_table(name, bands, 3, "centre, deviation, height");
    check_count(text("the number of ", name), bands.rows(), channels);
    for (Index b = 0; b < bands.rows(); ++b) {
      require(bands[b][1] > 0, name, " need positive deviations, unlike row ", b);
    }
  }

  void check(Index channels) const override {
    check_bands("shift_bands", shift_bands, channels);
    check_bands("water_bands", water_bands, channels);
  }

  static Vector profile(const Matrix& bands, Span at) {
    Vector sum(at.size(), 0.0);
    for (Index b = 0; b < bands.rows(); ++b) {
      for (std::size_t j = 0; j < at.size(); ++j) {
        const double z = (at[j] - bands[b][0]) / bands[b][1];
        const double weight = std::exp(-z * z / 2);
        if (weight >= kNegligible) sum[j] += bands[b][2] * weight;
      }
    }
    return sum;
  }

  double free_share(double activity) const {
    return free_fraction * logistic(steepness * (std::clamp(activity, 0.0, 1.0) - 0.5));
  }

  Record augment(const Context& context, const Inputs& in) const {
    const Span at = nanometres();
    const AxisWarp warp(at);
    const Vector moves = profile(shift_bands, at);
    const Vector water = profile(water_bands, at);
    if (const DistortionOps ops(context); ops.largest_size(moves) + ops.largest_size(water) == 0) {
      warn(context, "none of the bands lies on the axis, so nothing changes");
    }

    const double usual = free_share(reference);
    return copies(context, in, [&](Copy& c) {
      const double bound = usual - free_share(reference + c.report("deltas", c.uniform(delta)));
      double* shifts = c.scratch(c.size());
      c.ops.shift_and_scale(moves, 0, bound_shift * bound, shifts);
      warp.apply(c.ops, c.x, shifts, c.out);
      const double excess = c.report("moistures", c.uniform(moisture)) / reference_moisture - 1;
      if (excess != 0) c.ops.add(excess * std::abs(c.ops.mean(c.x)), water, c.out);
    });
  }
};

}  // namespace

void declare_sample_environment(Registry& registry) {
  {
    Declaration<Temperature> m(registry, "aug_temperature", "Temperature", Kind::kAugmenter);
    m.describe(
        "A change of temperature, for near-infrared absorbance. Within each region it shifts the "
        "spectrum, scales it, and for warming blends in a Gaussian blur. The model is qualitative.",
        "Maeda et al. (1995); Segtnan et al. (2001)");
    m.parameter("delta", &Temperature::delta, "The change in degrees Celsius, or a uniform range.");
    m.parameter("shift", &Temperature::shift, "Move the bands.");
    m.parameter("intensity", &Temperature::intensity, "Scale the bands.");
    m.parameter("broadening", &Temperature::broadening,
                "Widen the bands, one region after another, by a blur whose full width at half "
                "maximum is (high - low) sqrt((1 + broadening delta)^2 - 1).");
    m.parameter("regions", &Temperature::regions,
                "Rows of (low, high, shift, intensity, broadening): limits in nm, and effects for "
                "each degree, in nm and as shares. The default has water, O-H, N-H and C-H bands "
                "from 1380 to 2000 nm.");
    m.parameter("softness", &Temperature::softness,
                "The scale of a region's logistic edges, in nm.")
        .above(0);
    m.info.example = {{"regions", table(5, {940, 1000, -0.2, -0.002, 0.001})}};
    declare_augment(m, AxisUse::kNanometres, "deltas");
  }
  {
    Declaration<Moisture> m(registry, "aug_moisture", "Moisture", Kind::kAugmenter);
    m.describe(
        "The state and amount of water, for near-infrared absorbance. A change of water activity "
        "frees or binds water and so shifts its bands; a change of content adds to them. The model "
        "is qualitative.",
        "Büning-Pfaue (2003)");
    m.parameter("delta", &Moisture::delta,
                "The change of water activity, or a uniform range. The activity stays in [0, 1].");
    m.parameter("reference", &Moisture::reference, "The samples' own water activity.")
        .between(0, 1);
    m.parameter("free_fraction", &Moisture::free_fraction,
                "The free share of the water at activity a is this times the logistic function of "
                "steepness (a - 0.5).")
        .between(0, 1);
    m.parameter("steepness", &Moisture::steepness, "Of that function.").at_least(0);
    m.parameter("bound_shift", &Moisture::bound_shift,
                "How far bound water's bands lie above free water's, in nm.");
    m.parameter("moisture", &Moisture::moisture,
                "The water content, or a uniform range. Do not vary it if y is moisture.")
        .at_least(0);
    m.parameter("reference_moisture", &Moisture::reference_moisture,
                "The content that adds nothing.")
        .at_least(1e-6);
    m.parameter("shift_bands", &Moisture::shift_bands,
                "Gaussians that weigh the shift, as rows of (centre, deviation, height).");
    m.parameter(
        "water_bands", &Moisture::water_bands,
        "The Gaussians that twice the reference content adds, in the same form, with heights "
        "as shares of the size of the spectrum's mean.");
    m.info.example = {{"shift_bands", table(3, {970, 30, 1})}};
    declare_augment(m, AxisUse::kNanometres, "deltas and moistures");
  }
}

}  // namespace overtone
