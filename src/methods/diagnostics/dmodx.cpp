#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "methods/shared/distance_step.h"

namespace overtone {
namespace {

struct DModX final : DistanceStep {
  bool normalize = true;
  double pooled = 0;
  double limit = 0;

  void learn(const Context& context, const Inputs& in) override {
    const MatrixView x = in.X();
    const Distances known = learn_space(context, in);
    require(x.cols > components() && x.rows > components() + 1, "with ", components(),
            " component(s), ", x.rows, " samples of ", x.cols, " feature(s) leave no residual");
    const double columns = real(x.cols - components());
    const double freedom = real(x.rows - components() - 1) * columns;
    pooled = std::sqrt(sum(space().distances(context, x).q) / freedom);
    require(pooled > 0, "the model leaves nothing of the training spectra");
    limit = parametric() ? pooled * std::sqrt(f_quantile(confidence(), columns, freedom))
                         : std::sqrt(limit_of(context, in, known, &Distances::q) / columns);
    if (normalize) limit /= pooled;
  }

  Vector statistic(const Context& context, const Inputs& in) const {
    Vector values = space().distances(context, in.X()).q;
    for (double& value : values)
      value = std::sqrt(value / real(n_features() - components())) / (normalize ? pooled : 1);
    return values;
  }
  Indices mask(const Context& context, const Inputs& in) const {
    return within_limit(statistic(context, in), limit);
  }
};

}  // namespace

void declare_dmodx(Registry& registry) {
  Declaration<DModX> m(registry, "pls_diagnostic_dmodx", "DModX", Kind::kDiagnostic);
  m.describe("The distance to the model in X: the standard deviation of a spectrum's residuals.",
             "Wold (1976); Eriksson, Johansson, Kettaneh-Wold and Wold (2001)");
  m.info.narrow_example = {{"n_components", 1}};
  DistanceStep::declare(m);
  m.parameter("normalize", &DModX::normalize,
              "Divide by the pooled value of the training samples.");
  m.state("pooled_deviation", &DModX::pooled, {}, "That value.");
  m.state("limit", &DModX::limit, {}, "The limit for new samples.");
  m.operation("statistic", &DModX::statistic, {"samples"},
              "The distance; large values are unusual.");
  m.operation("mask", &DModX::mask, {"samples"}, "Whether each sample is within the limit.");
}

}  // namespace overtone
