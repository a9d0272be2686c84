#include <algorithm>
#include <cmath>

#include "backend/fit_layout.h"
#include "core/declaration.h"
#include "engine/streams.h"
#include "methods/shared/normal_law.h"

namespace overtone {
namespace {

struct Despike final : Step {
  double threshold = 6;
  Index half_window = 5;
  Index max_width = 3;

  void learn(const Context& /*context*/, const Inputs& /*in*/) override {}

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    return map_spectra(context, x, x.cols, 4 * x.cols, [&](Index i, double* out) {
      const Indices spikes = x.cols > 1 ? find_spikes(ops, x.row(i), out) : Indices();
      std::copy_n(x[i], x.cols, out);
      replace(x.row(i), spikes, out);
    });
  }

  /// The flagged channels, in order. `work` has room for a spectrum.
  Indices find_spikes(const StreamOps& ops, Span x, double* work) const {
    const Index count = std::ssize(x) - 1;
    const std::span<double> values(work, count);
    for (Index j = 0; j < count; ++j) values[j] = x[j + 1] - x[j];
    const double centre = ops.quantile(values, 0.5);
    for (double& value : values) value = std::abs(value - centre);
    double spread = ops.quantile(values, 0.5) / kMedianDeviation;

    const double rounding = std::sqrt(kNoiseFloor * ops.dot(x, x) / static_cast<double>(count));
    if (spread <= rounding) spread = std::max(mean_deviation(ops, values), rounding);
    const double limit = threshold * spread;
    Indices jumps;
    for (Index j = 0; j < count; ++j) {
      if (values[j] > limit) jumps.push_back(j + 1);
    }
    return with_tops(x, centre, jumps);
  }

  /// It leaves out the two largest, with which a spike would hide itself in a short spectrum.
  static double mean_deviation(const StreamOps& ops, Span deviations) {
    const auto count = static_cast<double>(deviations.size());
    if (count <= 2) return ops.mean(deviations) / kMeanDeviation;
    double largest = 0, second = 0;
    for (const double value : deviations) {
      second = std::max(second, std::min(largest, value));
      largest = std::max(largest, value);
    }
    return (ops.sum_of_sizes(deviations) - largest - second) / (count - 2) / kMeanDeviation;
  }

  /// The channels that follow a jump, and those on top of a spike, which need not differ from each
  /// other. A top lies between a jump and one back, or between a lone jump and an end.
  Indices with_tops(Span x, double centre, const Indices& jumps) const {
    const auto rises = [&](Index j) { return x[j] - x[j - 1] > centre; };
    const auto paired = [&](Index k) {
      return k >= 0 && k + 1 < std::ssize(jumps) && jumps[k + 1] - jumps[k] <= max_width &&
             rises(jumps[k]) != rises(jumps[k + 1]);
    };
    Indices flagged;
    for (Index k = 0; k < std::ssize(jumps); ++k) {
      const bool lone = !paired(k - 1) && !paired(k);
      const bool opens = k == 0 && (jumps[k] == 1 || (lone && jumps[k] <= max_width));
      const bool closes =
          k + 1 == std::ssize(jumps) && lone && !opens && std::ssize(x) - jumps[k] <= max_width;
      const Index last = paired(k) ? jumps[k + 1] : closes ? std::ssize(x) : jumps[k] + 1;
      for (Index j = opens ? 0 : jumps[k]; j < last; ++j) flagged.push_back(j);
    }
    return flagged;
  }

  void replace(Span x, const Indices& spikes, double* out) const {
    const Index p = std::ssize(x);
    if (spikes.empty() || std::ssize(spikes) == p) return;
    std::vector<char> flagged(p, 0);
    for (const Index j : spikes) flagged[j] = 1;
    // The nearest unflagged channels on each side, which may lie just off the spectrum.
    Index before = -1, after = -1;
    for (const Index j : spikes) {
      if (j > after) {
        before = j - 1;
        for (after = j; after < p && flagged[after] != 0;) ++after;
      }
      double total = 0, count = 0;
      const auto add = [&](Index k) {
        if (k < 0 || k >= p || flagged[k] != 0) return;
        total += x[k];
        ++count;
      };
      for (Index k = j - half_window; k <= j + half_window; ++k) add(k);
      if (count == 0) {
        add(before);
        add(after);
      }
      out[j] = total / count;
    }
  }
};

}  // namespace

void declare_despike(Registry& registry) {
  Declaration<Despike> m(registry, "pp_despike", "Despike", Kind::kTransformer);
  m.describe(
      "Removes cosmic-ray spikes, as a CCD gives in Raman spectra: flags each channel whose "
      "difference from the one before has an extreme modified z-score, and replaces it by the mean "
      "of its unflagged neighbours. So a spike flags the channel after it too, and the first "
      "channel goes with the second. It takes the differences to be mostly noise. In smooth "
      "near-infrared spectra, and on strong Raman bands, they are signal: it then flattens the "
      "steepest flanks, which can be several values in a hundred. If over half the differences are "
      "equal, their mean absolute deviation, without the two largest, stands in for the median "
      "one.",
      "Whitaker and Hayes (2018)");
  m.info.learns = false;
  m.info.precedes_smoothing = true;
  m.parameter(
       "threshold", &Despike::threshold,
       "The size of score above which a channel is flagged. Raise it if the flanks of strong, "
       "narrow bands are; 20 spares most.")
      .above(0);
  m.parameter("half_window", &Despike::half_window,
              "Neighbours on each side. If all are flagged, the nearest unflagged ones are used.")
      .between(1, 1000);
  m.parameter("max_width", &Despike::max_width,
              "A spike of up to this many channels is flagged whole, even if its top is flat. 1 "
              "gives the paper's rule, which flags by the differences alone.")
      .between(1, 1000);
  m.operation("transform", &Despike::transform, {"samples", "features"},
              "The spectra without their spikes.")
      .scans_spectra = true;
}

}  // namespace overtone
