#pragma once

#include "core/declaration.h"
#include "engine/wavelet_filters.h"
#include "engine/wavelets.h"

namespace overtone {

/// A step that starts from each spectrum's wavelet bands.
class WaveletStep : public Step {
 public:
  WaveletStep(const char* wavelet, Index level) : wavelet(wavelet), level(level) {}

  std::string wavelet;
  Index level;
  std::string mode = "periodization";
  Index level_used = 0;

  static constexpr const char* kCappedLevelHelp =
      "How many times the spectrum is halved. It is capped, with a warning, at the deepest level: "
      "floor(log2(channels / (taps - 1))).";

  template <class Method>
  static void declare(Declaration<Method>& m, const char* level_help = kCappedLevelHelp) {
    m.parameter(
         "wavelet", &WaveletStep::wavelet,
         "Haar's, Daubechies' of 4 to 20 taps, a symlet of 8 to 16, or a coiflet of 6 to 18.")
        .one_of(wavelet_names());
    m.parameter("level", &WaveletStep::level, level_help).at_least(1);
    m.parameter("mode", &WaveletStep::mode,
                "How the ends are continued: by wrapping around, after repeating the last value of "
                "an odd length; by mirroring (b a|a b); or by zeros.")
        .one_of({"periodization", "symmetric", "zero"});
    m.state("level", &WaveletStep::level_used, {}, "The level used.");
  }

 protected:
  void learn(const Context& context, const Inputs& in) override {
    plan(in.X().cols);
    if (level_used == level) return;
    warn(context, text("used level ", level_used, ", the deepest for ", wavelet, " on ",
                       in.X().cols, " channels, for the ", level, " asked for"));
  }

  void finish_loading() override { plan(n_features()); }

  void plan(Index channels) {
    const Span filter = scaling_filter(wavelet);
    level_used = std::min(level, deepest_level(channels, std::ssize(filter)));
    require(level_used > 0, "the wavelet ", wavelet, " needs at least ", 2 * (filter.size() - 1),
            " channels; got ", channels, " feature(s)");
    const Extension extension = mode == "periodization" ? Extension::kPeriodization
                                : mode == "symmetric"   ? Extension::kSymmetric
                                                        : Extension::kZero;
    dwt = WaveletTransform(filter, channels, level_used, extension);
  }

  WaveletTransform dwt;
};

}  // namespace overtone
