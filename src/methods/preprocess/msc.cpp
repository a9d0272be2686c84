#include <algorithm>
#include <cmath>

#include "backend/fit_layout.h"
#include "core/checks.h"
#include "core/declaration.h"
#include "core/parallel.h"
#include "core/statistics.h"
#include "engine/pending_passes.h"
#include "engine/row_step.h"
#include "methods/shared/background.h"
#include "methods/shared/polynomials.h"

namespace overtone {
namespace {

/// A reference below this share of the spread of the spectra is what centring them left by
/// rounding, which may have been in float32.
constexpr double kLeastReference = 1e-4;

Vector column_medians(const Context& context, MatrixView x) {
  constexpr Index kColumnsPerLine = 8;
  const StreamOps ops(context);
  Vector medians(x.cols);
  parallel_ranges(context, x.cols, kColumnsPerLine, [&](Index first, Index last) {
    const Matrix columns = transposed(x.column_range(first, last - first));
    for (Index j = first; j < last; ++j) medians[j] = ops.quantile(columns.row(j - first), 0.5);
  });
  return medians;
}

struct Emsc : RowStep {
  Index degree = 2;
  Value reference = "mean";
  std::optional<Matrix> interferents;
  std::optional<Vector> weights;
  Vector spectrum;
  Vector positions;

  Background background;
  Vector reference_background;
  /// A spectrum's dot product with this is its slope on the reference. Empty if that is undefined.
  Vector for_slope;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const auto* rule = reference.get_if<std::string>();
    bool centred = false;
    if (rule != nullptr) {
      ColumnMoments moments = scan_moments(context, in);
      spectrum = *rule == "mean" ? std::move(moments.means)
                                 : column_medians(context, spectra_on_host(context, in));
      centred = root_mean_square(spectrum) <
                kLeastReference * std::sqrt(mean(moments.squares) / static_cast<double>(x.rows));
      if (centred) std::ranges::fill(spectrum, 0.0);
    } else {
      // The scan checks X wherever it lies.
      scan_extremes(context, in);
      spectrum = reference.as<Vector>();
    }
    require(std::ssize(spectrum) == x.cols, "reference has ", spectrum.size(),
            " values, but X has ", x.cols, " channels");
    positions = unit_axis(in.wavelengths(), x.cols);
    finish_loading();
    if (!for_slope.empty()) return;
    if (centred) {
      return warn(
          context,
          text(
              "the ", *rule,
              " spectrum is zero, as it is once the channels are centred, so there is no reference "
              "and spectra are not scaled; correct scatter before centring or autoscaling"));
    }
    warn(context, reference_background.size() == 1
                      ? "the reference is flat, so spectra are only centred"
                      : "the polynomial and the interferents fit the reference exactly, so they "
                        "are removed but spectra are not scaled");
  }

  void finish_loading() override {
    const Index p = std::ssize(spectrum);
    require(p > 0, "the reference is empty");
    check_finite({}, MatrixView::one_row(spectrum), "reference");
    const Span own_weights = weights ? Span(*weights) : Span();
    require(!weights || std::ssize(own_weights) == p, "weights has ", own_weights.size(),
            " values, but X has ", p, " channels");
    const MatrixView others = interferents ? interferents->view() : MatrixView();
    require(others.rows == 0 || others.cols == p, "interferents must have a row of ", p,
            " channels for each spectrum; got ", others.rows, " x ", others.cols);
    check_finite({}, others, "interferents");
    // MSC stores no axis, having no use for one.
    if (positions.empty()) positions = unit_axis({}, p);

    background = Background(positions, degree, own_weights, others);
    reference_background = background.coefficients(StreamOps({}), spectrum);
    for_slope = background.residual(spectrum);
    const double squares = background.weighted_squares(for_slope);
    for (std::size_t j = 0; j < for_slope.size(); ++j) {
      for_slope[j] *= background.weights()[j] / squares;
    }
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    const double noise = slope_noise(ops);
    return map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
      Vector terms = background.coefficients(ops, x.row(i));
      const double slope = ops.dot(for_slope, x.row(i));
      const bool flat = slope * slope <= noise * ops.dot(terms, terms);
      if (!flat) ops.add(-slope, reference_background, terms.data());
      background.remove(ops, x.row(i), terms, flat ? 1 : 1 / slope, out);
    });
  }

  bool add_to(RowProgram& program) const override {
    background.add_to(program, for_slope, reference_background, slope_noise(StreamOps({})));
    return true;
  }

  double slope_noise(const StreamOps& ops) const {
    return kNoiseFloor * ops.dot(for_slope, for_slope) * static_cast<double>(spectrum.size());
  }
};

struct Msc final : Emsc {
  Msc() { degree = 0; }
};

template <class Method>
void declare_reference(Declaration<Method>& m) {
  m.info.scans_spectra = true;
  m.takes_pending({"fit"});
  m.parameter("reference", &Emsc::reference,
              "A spectrum, or how to make one from the training set.")
      .of_type("text|numbers")
      .one_of({"mean", "median"});
  m.parameter("weights", &Emsc::weights, "Each channel's weight in the fit.").at_least(0);
  m.state("reference", &Emsc::spectrum, {"features"}, "The reference spectrum.");
  m.operation("transform", &Emsc::transform, {"samples", "features"}, "The corrected spectra.")
      .scans_spectra = true;
}

}  // namespace

void declare_msc(Registry& registry) {
  Declaration<Msc> msc(registry, "pp_msc", "MSC", Kind::kTransformer);
  msc.describe(
      "Multiplicative scatter correction: fits each spectrum as a + b times a reference, and "
      "returns (x - a) / b. A slope of zero counts as one.",
      "Geladi, MacDougall and Martens (1985)");
  declare_reference(msc);

  Declaration<Emsc> m(registry, "pp_emsc", "EMSC", Kind::kTransformer);
  m.describe(
      "Extended multiplicative scatter correction: fits each spectrum as b times a reference plus "
      "a polynomial in the axis plus any interferents, subtracts the last two and divides by b. A "
      "slope of zero counts as one.",
      "Martens and Stark (1991)");
  m.info.narrow_example = {{"degree", 0}};
  m.parameter("degree", &Emsc::degree, "Degree of the polynomial; 0 gives MSC.")
      .between(0, kHighestDegree);
  declare_reference(m);
  m.parameter("interferents", &Emsc::interferents, "Spectra to fit and remove, one in each row.");
  m.uses_axis();
  m.state("positions", &Emsc::positions, {"features"}, "The axis, mapped to [-1, 1].");
}

}  // namespace overtone
