#include <limits>

#include "backend/fit_layout.h"
#include "core/declaration.h"
#include "core/real.h"
#include "engine/rows.h"

namespace overtone {
namespace {

struct SlopeBias final : Step {
  bool fit_slope = true;
  Vector slope;
  Vector intercept;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const MatrixView y = in.y();
    require(y.cols == 1 || y.cols == x.cols, "y must have one column, or one for each of the ",
            x.cols, " columns of predictions in X; it has ", y.cols);
    const auto response = [&](Index j) { return y.cols == 1 ? 0 : j; };
    const Vector x_mean = column_means(x);
    const Vector y_mean = column_means(y);
    Vector squares(x.cols, 0.0);
    Vector products(x.cols, 0.0);
    for (Index i = 0; i < x.rows; ++i) {
      for (Index j = 0; j < x.cols; ++j) {
        const double deviation = x[i][j] - x_mean[j];
        squares[j] += deviation * deviation;
        products[j] += deviation * (y[i][response(j)] - y_mean[response(j)]);
      }
    }

    slope = intercept = Vector(x.cols);
    Index constant = 0;
    for (Index j = 0; j < x.cols; ++j) {
      const bool varies = squares[j] > std::numeric_limits<double>::min() +
                                           kNoiseFloor * real(x.rows) * x_mean[j] * x_mean[j];
      constant += varies ? 0 : 1;
      slope[j] = fit_slope && varies ? products[j] / squares[j] : 1;
      intercept[j] = y_mean[response(j)] - slope[j] * x_mean[j];
    }
    if (fit_slope && constant > 0) {
      warn(context, text("the predictions of the ", x.rows, " sample(s) do not differ in ",
                         constant, " column(s), where only the bias is corrected"));
    }
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    return map_rows(context, x.rows, x.cols, x.cols, [&](Index i, double* out) {
      for (Index j = 0; j < x.cols; ++j) out[j] = intercept[j] + slope[j] * x[i][j];
    });
  }
  std::optional<Vector> fold_back(Span coefficients) const override {
    Vector folded = slope;
    for (std::size_t j = 0; j < folded.size(); ++j) folded[j] *= coefficients[j];
    return folded;
  }
};

}  // namespace

void declare_slope_bias(Registry& registry) {
  Declaration<SlopeBias> m(registry, "slope_bias", "SlopeBiasCorrection", Kind::kTransfer);
  m.describe(
      "Slope and bias correction: fits a line from a model's predictions on a second instrument to "
      "the reference values. X holds those predictions, not spectra, with a column for each "
      "response; pass a single one as `predicted[:, None]`.",
      "Bouveresse, Hartmann, Massart, Last and Prebble (1996)");
  m.info.several_responses = true;
  m.needs("y",
          "The reference values, or the predictions on the first instrument: a column for each of "
          "X's, or one for them all.");
  m.parameter("fit_slope", &SlopeBias::fit_slope,
              "Otherwise only the bias is corrected, which is safer with few or similar samples.");
  m.state("slope", &SlopeBias::slope, {"features"}, "Multiplies each prediction.");
  m.state("intercept", &SlopeBias::intercept, {"features"}, "Added to that.");
  m.operation("transform", &SlopeBias::transform, {"samples", "features"},
              "The corrected predictions.");
}

}  // namespace overtone
