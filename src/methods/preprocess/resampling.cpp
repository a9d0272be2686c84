#include <algorithm>
#include <array>
#include <cmath>

#include "core/axis.h"
#include "core/checks.h"
#include "engine/rows.h"
#include "methods/shared/band_step.h"
#include "methods/shared/cubic_spline.h"
#include "methods/shared/idle_options.h"

namespace overtone {
namespace {

constexpr Index kMostPoints = 1'000'000;

struct Resample final : BandStep {
  std::optional<Index> n_points;

  BandOperator build(Index p) const override {
    require(n_points.has_value(), "n_points must be given");
    require(p >= 2, "needs two channels, but X has ", p, " feature(s)");
    const Index intervals = *n_points - 1;
    BandOperator map(p);
    for (Index m = 0; m <= intervals; ++m) {
      const Index left = std::min(m * (p - 1) / intervals, p - 2);
      const double share =
          static_cast<double>(m * (p - 1) - left * intervals) / static_cast<double>(intervals);
      map.append(1, left, std::array{1 - share, share});
    }
    return map;
  }

  Vector output_axis(Span axis) const override { return linear_operator()->apply(axis); }
};

struct Resampler final : Step {
  std::optional<Vector> target_axis;
  std::optional<Vector> source_axis;
  std::string method = "linear";
  std::string outside = "error";
  double fill_value = 0;
  Vector source;
  Vector target;

  /// For the methods linear and nearest.
  BandOperator map;
  CubicSpline spline;
  std::vector<CubicSpline::Place> places;
  /// The outputs that get fill_value. They give the spectrum no weight.
  Indices filled;

  void learn(const Context& context, const Inputs& in) override {
    const Index p = in.X().cols;
    require(p >= 2, "needs two channels, but X has ", p, " feature(s)");
    const Span given = source_axis ? Span(*source_axis) : in.wavelengths();
    source.assign(given.begin(), given.end());
    if (!source_axis && given.empty()) {
      require(!target_axis, "target_axis needs the spectra's own: give wavelengths or source_axis");
      for (Index j = 0; j < p; ++j) source.push_back(static_cast<double>(j));
    }
    require(std::ssize(source) == p, "source_axis has ", source.size(), " values, but X has ", p,
            " channels");
    if (source_axis && !in.wavelengths().empty() && axis_difference(source, in.wavelengths())) {
      warn(context, text("source_axis, from ", source.front(), " to ", source.back(),
                         ", is used, but differs from the wavelengths, from ",
                         in.wavelengths().front(), " to ", in.wavelengths().back()));
    }
    if (outside != "fill") warn_if_set(context, *this, {"fill_value"}, "unless outside is 'fill'");
    target = target_axis ? *target_axis : evened(source);
    finish_loading();
  }

  void finish_loading() override {
    check_finite({}, MatrixView::one_row(source), "the source axis");
    check_finite({}, MatrixView::one_row(target), "target_axis");
    require(source.size() >= 2 && is_monotonic(source),
            "wavelengths or source_axis must rise or fall throughout");
    require(!target.empty() && is_monotonic(target),
            "target_axis must have a value, and rise or fall throughout");

    const Vector positions = reachable_positions();
    map = BandOperator(std::ssize(source));
    if (method == "cubic") {
      spline = CubicSpline(source);
      places = spline.locate(positions);
      for (const Index m : filled) places[m] = {};
      return;
    }
    for (const double position : positions) {
      auto [left, share] = bracket(source, position);
      // A tie goes to the lower wavelength.
      if (method == "nearest")
        share = share > 0.5 || (share == 0.5 && source[0] > source[1]) ? 1 : 0;
      const double weight = std::ranges::binary_search(filled, map.outputs()) ? 0 : 1;
      map.append(1, left, std::array{weight * (1 - share), weight * share});
    }
  }

  /// Where the interpolant is evaluated, after the rule for targets beyond the ends.
  Vector reachable_positions() {
    const auto [low, high] = std::minmax(source.front(), source.back());
    const double rounding = 1e-6 * (high - low) / static_cast<double>(source.size());
    Vector positions;
    filled.clear();
    for (const double position : target) {
      const double held = std::clamp(position, low, high);
      if (std::abs(position - held) > rounding) {
        require(outside != "error", "target_axis has ", position,
                ", outside the spectra's range of ", low, " to ", high,
                "; set outside to hold, extrapolate or fill");
        if (outside == "fill") filled.push_back(std::ssize(positions));
      }
      positions.push_back(outside == "extrapolate" ? position : held);
      require(std::abs(bracket(source, positions.back()).share) <= kLargestValue,
              "target_axis has ", position, ", too far away to extrapolate to");
    }
    return positions;
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    Matrix out =
        method == "cubic" ? on_splines(context, in.X()) : apply_to_spectra(context, map, in.X());
    for (Index i = 0; i < out.rows(); ++i) {
      for (const Index m : filled) out[i][m] = fill_value;
    }
    return out;
  }

  Matrix on_splines(const Context& context, MatrixView x) const {
    const Index width = std::ssize(target);
    return map_spectra(context, x, width, 4 * (x.cols + width), [&](Index i, double* out) {
      Storage slopes(x.cols);
      spline.fit(x[i], slopes.data());
      CubicSpline::evaluate(x[i], slopes.data(), places, out);
    });
  }

  Vector output_axis(Span /*axis*/) const override { return target; }

  std::optional<BandOperator> linear_operator() const override {
    if (method == "cubic" || (!filled.empty() && fill_value != 0)) return std::nullopt;
    return map;
  }

  std::optional<Vector> fold_back(Span coefficients) const override {
    return method == "cubic" ? spline.transposed(places, coefficients)
                             : map.apply_transposed(coefficients);
  }
};

void declare_resampler(Registry& registry) {
  Declaration<Resampler> m(registry, "pp_resampler", "Resampler", Kind::kTransformer);
  m.describe(
      "Interpolates spectra onto another axis; by default an even one, as derivatives need. "
      "Either axis may rise or fall. It does not smooth, so do that before a strong reduction.");
  m.info.learns = false;
  m.info.example = {{"target_axis", Vector{860, 881.5, 903, 924.5, 946, 967.5, 989, 1010.5}},
                    {"method", "cubic"}};
  m.parameter("target_axis", &Resampler::target_axis,
              "The new positions; none means as many, evenly spaced between the same ends.");
  m.parameter("source_axis", &Resampler::source_axis,
              "The spectra's positions; none takes the wavelengths. If they differ, it warns and "
              "uses these.");
  m.parameter("method", &Resampler::method,
              "cubic is the not-a-knot spline; nearest gives a tie to the lower position.")
      .one_of({"linear", "nearest", "cubic"});
  m.parameter("outside", &Resampler::outside,
              "Beyond the spectra's ends: refuse, hold the end value, continue the last piece, or "
              "give fill_value.")
      .one_of({"error", "hold", "extrapolate", "fill"});
  m.parameter("fill_value", &Resampler::fill_value, "The value outside, if that is to be filled.");
  m.uses_axis();
  m.state("source_axis", &Resampler::source, {"features"}, "The positions of the input.");
  m.state("target_axis", &Resampler::target, {"points"}, "The positions of the result.");
  m.operation("transform", &Resampler::transform, {"samples", "points"}, "The resampled spectra.")
      .scans_spectra = true;
}

}  // namespace

void declare_resampling(Registry& registry) {
  Declaration<Resample> m(registry, "pp_resample", "Resample", Kind::kTransformer);
  m.describe(
      "Interpolates linearly to a given number of channels, evenly spaced by channel number from "
      "the first to the last. It does not smooth, so do that before a strong reduction.");
  m.info.example = {{"n_points", 64}};
  m.info.narrow_example = {{"n_points", 4}};
  m.parameter("n_points", &Resample::n_points, "Channels in the result. It must be given.")
      .between(2, kMostPoints);
  BandStep::declare(m, "points", "The resampled spectra.");

  declare_resampler(registry);
}

}  // namespace overtone
