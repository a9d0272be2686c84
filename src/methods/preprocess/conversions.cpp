#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numbers>

#include "backend/fit_layout.h"
#include "engine/pending_passes.h"
#include "engine/row_step.h"
#include "methods/shared/band_step.h"
#include "methods/shared/idle_options.h"

namespace overtone {
namespace {

/// Its inverse is finite.
constexpr double kLeastFraction = 1e-300;
/// So is this power of e, times a hundred.
constexpr double kLargestExponent = 700;

/// A step that converts each value by itself, and names the place of one that it cannot.
struct Conversion : RowStep {
  bool percent = false;
  std::optional<Vector> axis;

  void learn(const Context& /*context*/, const Inputs& in) override {
    const Span given = in.wavelengths();
    axis = given.empty() ? std::nullopt : std::optional(Vector(given.begin(), given.end()));
  }

  virtual Converting formula() const = 0;

  bool add_to(RowProgram& program) const override {
    program.convert(formula());
    return true;
  }

  /// Refuses the first value of row i that lies outside the range.
  [[noreturn]] void refuse_outside(Interval range, MatrixView x, Index i, const char* rule) const {
    const auto inside = [&](double value) { return value >= range.low && value <= range.high; };
    const Index j = std::ranges::find_if_not(x.row(i), inside) - x.row(i).begin();
    refuse("X has ", x[i][j], " at sample ", i, ", column ", j, " (counting from 0)",
           axis ? text(", wavelength ", (*axis)[j]) : "", ", but ", rule);
  }

  /// factor * exp(rate * x) + offset
  Matrix exponentials(const Context& context, MatrixView x, double rate, double factor,
                      double offset, const char* rule) const {
    const StreamOps ops(context);
    const double limit = kLargestExponent / rate;
    const Interval range =
        rate > 0 ? Interval{-StreamOps::kNoLimit, limit} : Interval{limit, StreamOps::kNoLimit};
    return map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
      const auto [low, high] = ops.extremes(x.row(i));
      if (low < range.low || high > range.high) refuse_outside(range, x, i, rule);
      ops.scaled_exp(x.row(i), rate, factor, offset, out);
    });
  }
};

/// One whose input is reflectance or transmittance.
struct FromFraction : Conversion {
  bool clip = false;
  double eps = 1e-10;

  void learn(const Context& context, const Inputs& in) override {
    Conversion::learn(context, in);
    if (!clip) warn_if_set(context, *this, {"eps"}, "without clip");
  }

  double to_fraction() const { return percent ? 0.01 : 1; }
  double floor() const { return clip ? eps : kLeastFraction / 100; }
  Interval usual(double most) const { return clip ? kAnyValue : Interval{kLeastFraction, most}; }

  void require_positive(double least, MatrixView x, Index i) const {
    if (least >= kLeastFraction) return;
    refuse_outside({kLeastFraction, StreamOps::kNoLimit}, x, i,
                   "reflectance and transmittance must be positive; clip=True raises such values "
                   "to eps");
  }
};

struct ToAbsorbance final : FromFraction {
  Converting formula() const override {
    return {.scale = to_fraction(),
            .held = {floor(), StreamOps::kNoLimit},
            .factor = -std::numbers::log10e,
            .usual = usual(StreamOps::kNoLimit)};
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    return map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
      if (!clip) require_positive(ops.extremes(x.row(i)).low, x, i);
      ops.scaled_log(x.row(i), 0, to_fraction(), floor(), -std::numbers::log10e, out);
    });
  }
};

struct FromAbsorbance final : Conversion {
  /// An absorbance that it refuses gives a value beyond every limit.
  Converting formula() const override {
    return {.curve = Converting::Curve::kExp,
            .scale = -std::numbers::ln10,
            .factor = percent ? 100.0 : 1.0};
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    return exponentials(context, in.X(), -std::numbers::ln10, percent ? 100 : 1, 0,
                        "so low an absorbance has no finite reflectance");
  }
};

struct KubelkaMunk final : FromFraction {
  Converting formula() const override {
    return {.curve = Converting::Curve::kKubelkaMunk,
            .scale = to_fraction(),
            .held = {floor(), clip ? 1 : StreamOps::kNoLimit},
            .usual = usual(percent ? 100 : 1)};
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    const Converting how = formula();
    std::atomic<Index> too_bright = 0;
    Matrix result = map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
      if (!clip) {
        const auto [low, high] = ops.extremes(x.row(i));
        require_positive(low, x, i);
        if (high * to_fraction() > 1) ++too_bright;
      }
      ops.kubelka_munk(x.row(i), how.scale, how.held, out);
    });
    if (too_bright > 0) {
      warn(context, text(too_bright.load(), " of ", x.rows, " spectra have a reflectance above ",
                         percent ? "100" : "1", ", where the function rises again; ",
                         percent ? "" : "percent=True takes percentages, and ",
                         "clip=True lowers such values"));
    }
    return result;
  }

  Matrix inverse_transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    const double whole = percent ? 100 : 1;
    return map_spectra(context, x, x.cols, 4 * x.cols, [&](Index i, double* out) {
      if (ops.extremes(x.row(i)).low < 0) {
        refuse_outside({0, StreamOps::kNoLimit}, x, i, "the function is never negative");
      }
      std::ranges::transform(x.row(i), out,
                             [&](double f) { return whole / (1 + f + std::sqrt(f * (f + 2))); });
    });
  }
};

struct Logarithm final : Conversion {
  double base = std::numbers::e;
  double offset = 0;
  bool auto_offset = true;
  double min_value = 1e-8;
  double added = 0;

  void learn(const Context& context, const Inputs& in) override {
    const double least = std::ranges::min(scan_extremes(context, in).low);
    added = auto_offset && least + offset <= 0 ? min_value - least : offset;
    finish_loading();
  }

  void finish_loading() override { require(base != 1, "base cannot be 1"); }

  Converting formula() const override {
    // The value that set c must not count, even if another device's steps made it.
    const double least = min_value - added - 1e-11 * std::abs(added);
    return {.offset = added,
            .held = {min_value, StreamOps::kNoLimit},
            .factor = 1 / std::log(base),
            .usual = {least, StreamOps::kNoLimit}};
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    const Converting how = formula();
    std::atomic<Index> clipped = 0;
    Matrix result = map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
      if (ops.extremes(x.row(i)).low < how.usual.low) ++clipped;
      ops.scaled_log(x.row(i), added, 1, min_value, how.factor, out);
    });
    if (clipped > 0) {
      warn(context,
           text(clipped.load(), " of ", x.rows, " spectra have values below ", min_value - added,
                ", which are raised to that; a larger offset keeps them"));
    }
    return result;
  }

  Matrix inverse_transform(const Context& context, const Inputs& in) const {
    return exponentials(context, in.X(), std::log(base), 1, -added,
                        "that power of the base is not finite");
  }
};

template <bool kToPercent>
struct Percentage final : BandStep {
  BandOperator build(Index p) const override {
    BandOperator map(p);
    map.append(p, 0, std::array{kToPercent ? 100.0 : 0.01});
    return map;
  }
};

template <class Method>
void declare_conversion(Declaration<Method>& m, const char* result) {
  m.info.learns = false;
  m.parameter("percent", &Method::percent, "Whether reflectance is in percent, not a fraction.");
  if constexpr (std::is_base_of_v<FromFraction, Method>) {
    m.info.example = {{"percent", true}};
    m.info.narrow_example = {{"clip", true}};
    m.parameter("clip", &Method::clip, "Clip the values that are out of range.");
    m.parameter("eps", &Method::eps, "The least fraction that clipping leaves.")
        .between(kLeastFraction, 1);
  }
  m.uses_axis();
  m.state("axis", &Method::axis, {"features"}, "The wavelengths, if known, for messages.");
  m.operation("transform", &Method::transform, {"samples", "features"}, result).scans_spectra =
      true;
}

void declare_logarithm(Registry& registry) {
  Declaration<Logarithm> m(registry, "pp_log", "Log", Kind::kTransformer);
  m.describe(
      "The logarithm of max(x + c, min_value), where c is fixed when fitting. A warning counts the "
      "spectra that min_value clips.");
  m.info.scans_spectra = true;
  m.takes_pending({"fit"});
  m.parameter("base", &Logarithm::base, "Base of the logarithm.").above(0);
  m.parameter("offset", &Logarithm::offset, "The value of c, unless auto_offset raises it.");
  m.parameter("auto_offset", &Logarithm::auto_offset,
              "If a training value plus offset is not positive, raise c until the least of them "
              "is min_value.");
  m.parameter("min_value", &Logarithm::min_value, "The least argument.").above(0);
  m.state("offset", &Logarithm::added, {}, "The value of c used.");
  m.operation("transform", &Logarithm::transform, {"samples", "features"}, "The logarithms.")
      .scans_spectra = true;
  m.operation("inverse_transform", &Logarithm::inverse_transform, {"samples", "features"},
              "base^x - c.")
      .scans_spectra = true;
}

}  // namespace

void declare_conversions(Registry& registry) {
  Declaration<ToAbsorbance> to(registry, "pp_to_absorbance", "ToAbsorbance", Kind::kTransformer);
  to.describe(
      "Turns reflectance or transmittance R into absorbance, -log10 R. A value that is not "
      "positive is refused, unless clip raises all below eps to it.");
  declare_conversion(to, "The absorbances.");

  Declaration<FromAbsorbance> from(registry, "pp_from_absorbance", "FromAbsorbance",
                                   Kind::kTransformer);
  from.describe("Turns absorbance A into reflectance or transmittance, 10^-A.");
  declare_conversion(from, "The reflectances or transmittances.");

  Declaration<KubelkaMunk> km(registry, "pp_kubelka_munk", "KubelkaMunk", Kind::kTransformer);
  km.describe(
      "Turns diffuse reflectance R into (1 - R)^2 / 2R. A value that is not positive is refused "
      "and one above 1 draws a warning, unless clip holds all to [eps, 1].",
      "Kubelka and Munk (1931)");
  declare_conversion(km, "The ratios of absorption to scattering.");
  km.operation("inverse_transform", &KubelkaMunk::inverse_transform, {"samples", "features"},
               "The reflectances that have these ratios.")
      .scans_spectra = true;

  Declaration<Percentage<false>> fraction(registry, "pp_pct_to_frac", "PercentToFraction",
                                          Kind::kTransformer);
  fraction.describe("Turns percentages into fractions.");
  BandStep::declare(fraction, "features", "A hundredth of each value.");

  Declaration<Percentage<true>> percent(registry, "pp_frac_to_pct", "FractionToPercent",
                                        Kind::kTransformer);
  percent.describe("Turns fractions into percentages.");
  BandStep::declare(percent, "features", "A hundred times each value.");

  declare_logarithm(registry);
}

}  // namespace overtone
