#include <algorithm>
#include <cmath>

#include "core/declaration.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/centred_data.h"
#include "engine/column_spread.h"
#include "engine/linalg.h"
#include "engine/local_weights.h"
#include "engine/pls_batch.h"
#include "engine/rows.h"
#include "methods/shared/fit_warnings.h"

namespace overtone {
namespace {

struct LocallyWeightedPls final : Step {
  Index n_components = 2;
  double bandwidth = 1;
  std::optional<Index> n_neighbors;
  bool scale = false;
  Matrix x;
  Matrix y;

  Index neighbours() const { return std::min(n_neighbors.value_or(x.rows()), x.rows()); }
  Index components() const { return std::min({n_components, neighbours() - 1, x.cols()}); }

  void learn(const Context& context, const Inputs& in) override {
    column_spread(context, in.X());
    x = map_rows(context, in.X().rows, in.X().cols, in.X().cols,
                 [&](Index i, double* out) { std::ranges::copy(in.X().row(i), out); });
    y = Matrix(in.y());
    if (n_neighbors > x.rows())
      warn(context,
           text("n_neighbors is ", *n_neighbors, ", so all ", x.rows(), " samples are used"));
    const CentredTable responses = centre_table(context, y, {}, Scaling::kDropConstants);
    if (warn_of_constants(context, *this, responses.mean, responses.scale))
      warn_of_shortfall(context, *this, n_components, components(),
                        {nullptr, neighbours(), x.cols()});
  }

  void finish_loading() override { require(x.rows() >= 2 && !y.empty(), "has too few samples"); }

  Matrix predict(const Context& context, const Inputs& in) const {
    const MatrixView queries = in.X();
    Matrix out = Matrix::unset(queries.rows, y.cols());
    // Weights and models stay within some hundreds of megabytes.
    const Index each = 3 * x.rows() + (3 * components() + 8) * x.cols();
    const Index block = std::max<Index>(1, (Index{1} << 26) / each);
    for (Index first = 0; first < queries.rows; first += block) {
      predict_block(context, queries.row_range(first, std::min(block, queries.rows - first)),
                    out[first]);
    }
    return out;
  }

  void predict_block(const Context& context, MatrixView queries, double* out) const {
    std::vector<Split> splits =
        local_weights(context, squared_distances(context, queries, x), bandwidth, neighbours());
    const std::vector<PlsFit> fits =
        fit_pls(context, {.x = x,
                          .y = y,
                          .plan = FoldPlan::from_lists(x.rows(), std::move(splits)),
                          .components = components(),
                          .responses = y.cols(),
                          .autoscale_x = scale,
                          .autoscale_y = scale,
                          .form = Form::kData});
    const VectorOps ops(context);
    const Matrix values = map_rows(
        context, queries.rows, y.cols(), components() * x.cols(), [&](Index i, double* own) {
          const PlsFit& fit = fits[i];
          Vector gap(queries[i], queries[i] + queries.cols);
          ops.add(-1, fit.x_mean, gap.data());
          std::ranges::copy(fit.y_mean, own);
          for (Index a = 0; a < fit.components; ++a)
            ops.add(ops.dot(gap, fit.rotations.row(a)), fit.y_loadings.row(a), own);
        });
    std::copy_n(values.data(), values.size(), out);
  }
};

}  // namespace

void declare_lw_pls(Registry& registry) {
  using Local = LocallyWeightedPls;
  Declaration<Local> m(registry, "lw_pls", "LocallyWeightedPLS", Kind::kRegressor);
  m.describe(
      "Locally weighted PLS. Each new spectrum gets a model of its own, in which a training sample "
      "at the distance d has the weight exp(-d / (bandwidth * sd(d))). The work lies in "
      "predicting, "
      "which runs on the device, and the model holds the training spectra.",
      "Kim, Kano, Nakagawa and Hasebe (2011); Næs, Isaksson and Kowalski (1990)");
  m.info.minimum_samples = 2;
  m.info.several_responses = m.info.scans_spectra = m.info.applies_on_device = true;
  m.info.example = {{"n_components", 5}, {"n_neighbors", 20}};
  m.needs("y", "One response or several.");
  m.parameter("n_components", &Local::n_components, "Of each local model.").at_least(1);
  m.parameter("bandwidth", &Local::bandwidth, "A large one weighs all samples alike.").above(0);
  m.parameter("n_neighbors", &Local::n_neighbors,
              "Only so many of the nearest samples have weight.")
      .at_least(2);
  m.parameter("scale", &Local::scale,
              "Each local model divides by its own standard deviations. Distances are not scaled.");
  m.runs_on_device();
  m.state("spectra", &Local::x, {"training", "features"}, "The training spectra.");
  m.state("references", &Local::y, {"training", "responses"}, "Their responses.");
  m.operation("predict", &Local::predict, {"samples", "responses"}, "The predicted responses.");
}

}  // namespace overtone
