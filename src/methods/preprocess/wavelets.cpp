#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/fit_layout.h"
#include "engine/streams.h"
#include "methods/shared/normal_law.h"
#include "methods/shared/wavelet_step.h"

namespace overtone {
namespace {

struct Wavelet final : WaveletStep {
  Wavelet() : WaveletStep("haar", 1) {}

  std::string keep = "all";
  Indices band_sizes;

  Index first_band() const { return keep == "detail" ? 1 : 0; }
  Index last_band() const { return keep == "approx" ? 1 : level_used + 1; }

  void learn(const Context& /*context*/, const Inputs& in) override { prepare(in.X().cols); }
  void finish_loading() override { prepare(n_features()); }

  void prepare(Index channels) {
    plan(channels);
    require(level_used == level, "level must be at most ", level_used, ", the deepest for ",
            wavelet, " on ", channels, " channels; got ", level);
    const Indices all = dwt.band_sizes();
    band_sizes.assign(all.begin() + first_band(), all.begin() + last_band());
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    if (wavelet == "haar" && level == 1 && mode != "zero" && keep == "all") {
      return haar_bands(context, in.X());
    }
    const Index first = first_band();
    const Index last = last_band();
    return map_bands(context, dwt, in.X(), {}, std::reduce(band_sizes.begin(), band_sizes.end()),
                     [&](WaveletBands& bands, double* out) { bands.write(first, last, out); });
  }

  std::optional<Vector> fold_back(Span coefficients) const override {
    const Indices all = dwt.band_sizes();
    Vector weights(std::reduce(all.begin(), all.end()), 0.0);
    std::ranges::copy(coefficients, weights.begin() + first_band() * all[0]);
    return dwt.apply_transposed(weights);
  }
};

struct Denoise final : WaveletStep {
  Denoise() : WaveletStep("db4", 5) {}

  std::string threshold = "soft";
  std::string noise = "median";

  Matrix transform(const Context& context, const Inputs& in) const {
    const StreamOps ops(context);
    const double universal = std::sqrt(2 * std::log(static_cast<double>(in.X().cols)));
    const bool soft = threshold == "soft";
    const bool robust = noise == "median";
    return map_bands(context, dwt, in.X(), {}, in.X().cols, [&](WaveletBands& bands, double* out) {
      const Span finest = bands[level_used];
      // The result's row is room for the magnitudes, of which there are fewer.
      std::ranges::transform(finest, out, [](double value) { return std::abs(value); });
      const double sigma = robust ? ops.quantile({out, finest.size()}, 0.5) / kMedianDeviation
                                  : std::sqrt(ops.squares_about(finest, ops.mean(finest)) /
                                              static_cast<double>(finest.size()));
      bands.shrink_details(universal * sigma, soft);
      bands.reconstruct(out);
    });
  }
};

/// The `count` values of largest magnitude, the earlier first among equals, and then zeros.
void write_largest(Span values, Index count, double* out) {
  const auto ahead = [](double a, double b) { return std::abs(a) > std::abs(b); };
  std::fill_n(out, count, 0.0);
  for (const double value : values) {
    if (!ahead(value, out[count - 1])) continue;
    double* place = std::upper_bound(out, out + count, value, ahead);
    std::copy_backward(place, out + count - 1, out + count);
    *place = value;
  }
}

struct Features final : WaveletStep {
  Features() : WaveletStep("db4", 5) {}

  Index n_top = 0;

  void learn(const Context& context, const Inputs& in) override {
    check_count(in.X().cols);
    WaveletStep::learn(context, in);
  }

  void finish_loading() override {
    check_count(n_features());
    WaveletStep::finish_loading();
  }

  void check_count(Index channels) const {
    require(n_top <= channels, "n_top must be at most the ", channels, " channels; got ", n_top);
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const VectorOps ops(context);
    const Index each = 4 + n_top;
    const auto summarise = [&](WaveletBands& bands, double* row) {
      double total = 0;
      for (Index b = 0; b < bands.count(); ++b) {
        row[b * each + 2] = ops.dot(bands[b], bands[b]);
        total += row[b * each + 2];
      }
      for (Index b = 0; b < bands.count(); ++b) {
        const Span band = bands[b];
        double* out = row + b * each;
        out[0] = ops.mean(band);
        out[1] = std::sqrt(ops.squares_about(band, out[0]) / static_cast<double>(band.size()));
        out[3] = out[2] > kNoiseFloor * total ? bands.entropy(b, out[2]) : 0;
        if (n_top > 0) write_largest(band, n_top, out + 4);
      }
    };
    return map_bands(context, dwt, in.X(), {}, each * (level_used + 1), summarise);
  }
};

void declare_coefficients(Declaration<Wavelet>& m) {
  m.info.learns = false;
  m.state("band_sizes", &Wavelet::band_sizes, {"bands"}, "The length of each band that is kept.");
  m.operation("transform", &Wavelet::transform, {"samples", "coefficients"},
              "The bands side by side, from the coarsest.")
      .scans_spectra = true;
}

}  // namespace

void declare_wavelets(Registry& registry) {
  {
    Declaration<Wavelet> m(registry, "pp_wavelet", "Wavelet", Kind::kTransformer);
    m.describe(
        "Discrete wavelet transform: the last approximation, and then the details from the "
        "coarsest to the finest, with the phase and signs of PyWavelets.",
        "Mallat (1989); Daubechies (1992)");
    m.info.example = {{"wavelet", "db4"}, {"level", 2}};
    WaveletStep::declare(m,
                         "How many times the spectrum is halved. The deepest level is "
                         "floor(log2(channels / (taps - 1))).");
    m.parameter("keep", &Wavelet::keep, "Which bands are returned.")
        .one_of({"all", "approx", "detail"});
    declare_coefficients(m);
  }
  {
    Declaration<Wavelet> m(registry, "pp_haar", "Haar", Kind::kTransformer);
    m.describe(
        "One level of the Haar transform: the sums of neighbouring channels, and then their "
        "differences, over the root of two. An odd length repeats its last value.",
        "Haar (1910)");
    declare_coefficients(m);
  }
  {
    Declaration<Denoise> m(registry, "pp_wavelet_denoise", "WaveletDenoise", Kind::kTransformer);
    m.describe(
        "Wavelet shrinkage: thresholds the details at sqrt(2 ln channels) times the spectrum's own "
        "noise, and rebuilds it. A spectrum whose noise is estimated as zero is unchanged.",
        "Donoho and Johnstone (1994)");
    m.info.learns = false;
    m.info.example = {{"level", 3}};
    m.info.narrow_example = {{"wavelet", "haar"}};
    WaveletStep::declare(m);
    m.parameter("threshold", &Denoise::threshold,
                "Both rules zero the details below the threshold; the soft one also moves the "
                "others towards zero by that much.")
        .one_of({"soft", "hard"});
    m.parameter("noise", &Denoise::noise,
                "From the finest details: their median magnitude over 0.6745, or their standard "
                "deviation.")
        .one_of({"median", "std"});
    m.operation("transform", &Denoise::transform, {"samples", "features"}, "The denoised spectra.")
        .scans_spectra = true;
  }
  {
    Declaration<Features> m(registry, "pp_wavelet_features", "WaveletFeatures", Kind::kTransformer);
    m.describe(
        "The mean, standard deviation (divisor n), energy and entropy of each wavelet band. The "
        "entropy is that of the coefficients' shares of the energy, in nats, and is zero for a "
        "band that holds only rounding error.",
        "Mallat (1989); Coifman and Wickerhauser (1992)");
    m.info.learns = false;
    m.info.example = {{"level", 3}, {"n_top", 2}};
    m.info.narrow_example = {{"wavelet", "haar"}};
    WaveletStep::declare(m);
    m.parameter("n_top", &Features::n_top,
                "How many coefficients follow each band's four statistics, by falling magnitude. A "
                "shorter band is padded with zeros.")
        .at_least(0);
    m.operation("transform", &Features::transform, {"samples", "statistics"},
                "The statistics of each band in turn, from the coarsest.")
        .scans_spectra = true;
  }
}

}  // namespace overtone
