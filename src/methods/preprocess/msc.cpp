#include <cmath>

#include "backend/fit_layout.h"
#include "core/declaration.h"
#include "core/statistics.h"
#include "engine/rows.h"

namespace overtone {
namespace {

struct Msc final : Step {
  Value reference = "mean";
  std::optional<Vector> weights;
  Vector spectrum;
  /// A spectrum's dot products with these are its weighted mean and its slope on the reference.
  Vector for_mean;
  Vector for_slope;
  double reference_mean = 0;
  bool flat_reference = false;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const auto* rule = reference.get_if<std::string>();
    spectrum = rule != nullptr ? column_means(x) : reference.as<Vector>();
    for (Index j = 0; rule != nullptr && *rule == "median" && j < x.cols; ++j) {
      spectrum[j] = median(column_of(x, j));
    }
    require(std::ssize(spectrum) == x.cols, "reference has ", spectrum.size(),
            " values, but X has ", x.cols, " channels");
    finish_loading();
    if (flat_reference) warn(context, "the reference is flat, so spectra are only centred");
  }

  void finish_loading() override {
    for_mean = weights.value_or(Vector(spectrum.size(), 1.0));
    require(for_mean.size() == spectrum.size(), "weights has ", for_mean.size(),
            " values, but X has ", spectrum.size(), " channels");
    const double total = sum(for_mean);
    require(total > 0, "weights are all zero");
    for (double& weight : for_mean) weight /= total;
    const VectorOps ops({});
    reference_mean = ops.dot(for_mean, spectrum);

    for_slope = for_mean;
    double variance = 0;
    for (std::size_t j = 0; j < spectrum.size(); ++j) {
      for_slope[j] *= spectrum[j] - reference_mean;
      variance += for_slope[j] * (spectrum[j] - reference_mean);
    }
    flat_reference = !(variance > kNoiseFloor * reference_mean * reference_mean);
    for (double& value : for_slope) value = flat_reference ? 0 : value / variance;
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const VectorOps ops(context);
    const double slope_size =
        std::sqrt(ops.dot(for_slope, for_slope) * static_cast<double>(x.cols));
    return map_rows(context, x.rows, x.cols, x.cols, [&](Index i, double* out) {
      const double mean = ops.dot(x.row(i), for_mean);
      const double slope = ops.dot(x.row(i), for_slope);
      const bool flat = std::abs(slope) <= std::sqrt(kNoiseFloor) * slope_size * std::abs(mean);
      ops.shift_and_scale(x.row(i), flat ? mean : mean - slope * reference_mean,
                          flat ? 1 : 1 / slope, out);
    });
  }
};

}  // namespace

void declare_msc(Registry& registry) {
  Declaration<Msc> m(registry, "pp_msc", "MSC", Kind::kTransformer);
  m.describe(
      "Multiplicative scatter correction: fits each spectrum as a + b times a reference, and "
      "returns (x - a) / b. A slope of zero counts as one.",
      "Geladi, MacDougall and Martens (1985)");
  m.parameter("reference", &Msc::reference, "A spectrum, or how to make one from the training set.")
      .of_type("text|numbers")
      .one_of({"mean", "median"});
  m.parameter("weights", &Msc::weights, "Each channel's weight in the fit.").at_least(0);
  m.state("reference", &Msc::spectrum, {"features"}, "The reference spectrum.");
  m.operation("transform", &Msc::transform, {"samples", "features"}, "The corrected spectra.");
}

}  // namespace overtone
