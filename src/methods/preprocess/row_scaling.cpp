#include <algorithm>
#include <cmath>

#include "core/axis.h"
#include "core/declaration.h"
#include "engine/row_step.h"
#include "engine/streams.h"
#include "methods/shared/convolution.h"
#include "methods/shared/idle_options.h"

namespace overtone {
namespace {

struct Rnv final : Step {
  /// Makes the median absolute deviation of normal values their standard deviation.
  static constexpr double kNormalMad = 1.4826;

  double percentile = 25;
  std::string method = "percentile";

  void learn(const Context& context, const Inputs& /*in*/) override {
    if (method == "mad") warn_if_set(context, *this, {"percentile"}, "when method is 'mad'");
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    const bool mad = method == "mad";
    return map_spectra(context, x, x.cols, 2 * x.cols, [&](Index i, double* out) {
      const Span row = x.row(i);
      const double centre = ops.quantile(row, mad ? 0.5 : percentile / 100);
      double width = 0;
      if (mad) {
        std::ranges::transform(row, out, [&](double value) { return std::abs(value - centre); });
        width = kNormalMad * ops.quantile({out, row.size()}, 0.5);
      } else {
        const Spread lower = ops.spread_below(row, centre);
        width = std::sqrt(lower.squares / lower.count);
      }
      ops.scale(row, centre, inverse_or_one(width, centre), out);
    });
  }
};

struct LocalSnv final : RowStep {
  Index n_segments = 10;
  std::optional<Indices> boundaries;
  std::string mode = "segments";
  Index window = 11;

  void learn(const Context& context, const Inputs& in) override {
    check(in.X().cols);
    if (mode == "moving") {
      warn_if_set(context, *this, {"n_segments", "boundaries"}, "when mode is 'moving'");
    } else {
      warn_if_set(context, *this, {"window"}, "unless mode is 'moving'");
      if (boundaries) warn_if_set(context, *this, {"n_segments"}, "when boundaries is given");
    }
  }

  void finish_loading() override { check(n_features()); }

  void check(Index p) const {
    if (mode == "moving") {
      require(window % 2 == 1 && window <= p, "window must be odd and at most the ", p,
              " feature(s) of X; got ", window);
    } else if (boundaries) {
      const Indices edges = segment_edges(p);
      for (std::size_t s = 1; s < edges.size(); ++s) {
        require(edges[s] - edges[s - 1] >= 2, "boundaries must rise and cut the ", p,
                " feature(s) into segments of at least two; one runs from ", edges[s - 1], " to ",
                edges[s]);
      }
    } else {
      require(n_segments <= p / 2, "n_segments must be at most half of the ", p,
              " feature(s) of X; got ", n_segments);
    }
  }

  Indices segment_edges(Index p) const {
    Indices edges{0};
    if (boundaries) edges.insert(edges.end(), boundaries->begin(), boundaries->end());
    for (Index s = 1; !boundaries && s < n_segments; ++s) {
      edges.push_back(s * (p / n_segments) + std::min(s, p % n_segments));
    }
    edges.push_back(p);
    return edges;
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    return mode == "moving" ? in_windows(context, in.X()) : in_segments(context, in.X());
  }

  bool add_to(RowProgram& program) const override {
    if (mode == "moving") return false;
    program.standardise(segment_edges(n_features()), {});
    return true;
  }

  Matrix in_segments(const Context& context, MatrixView x) const {
    const StreamOps ops(context);
    const Indices edges = segment_edges(x.cols);
    return map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
      for (std::size_t s = 1; s < edges.size(); ++s) {
        const Span part = x.row(i).subspan(edges[s - 1], edges[s] - edges[s - 1]);
        const auto [mean, squares, count] = ops.spread(part);
        ops.scale(part, mean, squares > 0 ? std::sqrt((count - 1) / squares) : 0,
                  out + edges[s - 1]);
      }
    });
  }

  Matrix in_windows(const Context& context, MatrixView x) const {
    const StreamOps ops(context);
    const Index half = window / 2;
    return map_spectra(context, x, x.cols, x.cols * (1 + window / 8), [&](Index i, double* out) {
      Storage padded(x.cols + 2 * half);
      std::copy_n(x[i], x.cols, padded.data() + half);
      for (Index t = 1; t <= half; ++t) {
        for (const Index place : {-t, x.cols - 1 + t}) {
          padded[half + place] = x[i][source_of(place, x.cols, Edge::kMirror)];
        }
      }
      ops.standardize_windows(padded, window, out);
    });
  }
};

struct Area final : RowStep {
  std::string method = "sum";
  Vector widths;

  void learn(const Context& /*context*/, const Inputs& in) override {
    const Index p = in.X().cols;
    const Span axis = in.wavelengths();
    widths.assign(p, method == "trapz" ? 0 : 1);
    if (method != "trapz") return;
    require(p >= 2, "trapz needs two channels, but X has ", p, " feature(s)");
    require(is_monotonic(axis), "trapz needs wavelengths that rise or fall throughout");
    for (Index j = 1; j < p; ++j) {
      const double half = axis.empty() ? 0.5 : std::abs(axis[j] / 2 - axis[j - 1] / 2);
      widths[j - 1] += half;
      widths[j] += half;
    }
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    const double width = ops.mean(widths);
    const auto factor = [&, rule = measure()](Span row) {
      if (rule == Measure::kLength) return inverse_or_one(std::sqrt(ops.dot(row, row)), 0);
      if (rule == Measure::kSumOfSizes) return inverse_or_one(ops.sum_of_sizes(row), 0);
      if (rule == Measure::kWeightedSum)
        return inverse_or_one(ops.dot(row, widths), width * ops.sum_of_sizes(row));
      const auto [low, high] = ops.extremes(row);
      return inverse_or_one(std::max(-low, high), 0);
    };
    return map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
      ops.scale(x.row(i), 0, factor(x.row(i)), out);
    });
  }

  bool add_to(RowProgram& program) const override {
    program.normalise(measure(), widths);
    return true;
  }

  Measure measure() const {
    if (method == "l2") return Measure::kLength;
    if (method == "abs_sum") return Measure::kSumOfSizes;
    return method == "max" ? Measure::kLargestSize : Measure::kWeightedSum;
  }
};

void declare_rnv(Registry& registry) {
  Declaration<Rnv> m(registry, "pp_rnv", "RNV", Kind::kTransformer);
  m.describe(
      "Robust normal variate: subtracts a percentile of each spectrum, and divides by the standard "
      "deviation (ddof 0) of the values up to it, so that strong peaks do not set the scale. A "
      "divisor of zero counts as one.",
      "Guo, Wu and Massart (1999)");
  m.info.learns = false;
  m.parameter("percentile", &Rnv::percentile, "Interpolated linearly.").between(0, 100);
  m.parameter("method", &Rnv::method,
              "mad instead subtracts the median, and divides by 1.4826 times the median absolute "
              "deviation.")
      .one_of({"percentile", "mad"});
  m.operation("transform", &Rnv::transform, {"samples", "features"}, "The corrected spectra.")
      .scans_spectra = true;
}

void declare_local_snv(Registry& registry) {
  Declaration<LocalSnv> m(registry, "pp_lsnv", "LocalSNV", Kind::kTransformer);
  m.describe(
      "Localised SNV: applies SNV (ddof 1) to each of several consecutive segments. A flat segment "
      "or window gives zeros.",
      "Bi et al. (2016)");
  m.info.learns = false;
  m.info.narrow_example = {{"n_segments", 1}};
  m.parameter("n_segments", &LocalSnv::n_segments,
              "How many segments, of nearly equal size; the first are the longer.")
      .at_least(1);
  m.parameter("boundaries", &LocalSnv::boundaries,
              "In place of n_segments, the channels (counting from 0) at which a new one starts.")
      .at_least(0);
  m.parameter("mode", &LocalSnv::mode,
              "moving instead standardises each channel by the window around it (ddof 0), with "
              "the spectrum mirrored at its ends.")
      .one_of({"segments", "moving"});
  m.parameter("window", &LocalSnv::window, "Channels in the moving window: odd.").at_least(3);
  m.operation("transform", &LocalSnv::transform, {"samples", "features"}, "The corrected spectra.")
      .scans_spectra = true;
}

void declare_area(Registry& registry) {
  Declaration<Area> m(registry, "pp_area", "AreaNormalize", Kind::kTransformer);
  m.describe(
      "Divides each spectrum by its area or its norm. One whose measure is zero, or zero but for "
      "rounding as a sum is after SNV, is left as it is.");
  m.info.learns = false;
  m.parameter("method", &Area::method,
              "The sum, the sum of magnitudes, the trapezoid integral from the least wavelength to "
              "the greatest, the Euclidean norm, or the largest magnitude.")
      .one_of({"sum", "abs_sum", "trapz", "l2", "max"});
  m.uses_axis();
  m.state("widths", &Area::widths, {"features"}, "Each channel's weight in the sum or integral.");
  m.operation("transform", &Area::transform, {"samples", "features"}, "The normalised spectra.")
      .scans_spectra = true;
}

}  // namespace

void declare_row_scaling(Registry& registry) {
  declare_rnv(registry);
  declare_local_snv(registry);
  declare_area(registry);
}

}  // namespace overtone
