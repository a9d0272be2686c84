#include "engine/pls_loop.h"
#include "engine/rows.h"
#include "methods/shared/fit_warnings.h"
#include "methods/shared/linear_step.h"

namespace overtone {
namespace {

struct BoostingPls final : LinearStep {
  Index n_components = 2;
  Index n_estimators = 50;
  double learning_rate = 0.1;
  bool scale = false;

  void learn(const Context& context, const Inputs& in) override {
    const VectorOps ops(context);
    const CentredData data = centre_data(context, in.X(), in.y(), in.sample_weight(), scale);
    // The residuals are known only by their products with X, which each member leaves behind.
    Matrix cross = PlsLoop(context, data).cross();
    Matrix total(cross.rows(), cross.cols());
    const auto whole = [](const Matrix& matrix) { return Span(matrix.data(), matrix.size()); };
    for (Index round = 0; round < n_estimators; ++round) {
      PlsLoop member(context, data, cross);
      member.run(n_components, [&] { return member.pls_weights(); });
      const PlsFit fit = member.fit();
      if (round == 0) warn_of_fit(context, *this, fit, n_components, in.X());
      ops.add(learning_rate, whole(fit.coefficients(fit.components)), total.data());
      ops.shift_and_scale(whole(cross), 0, 1 - learning_rate, cross.data());
      ops.add(learning_rate, whole(member.cross()), cross.data());
    }
    keep_model(std::move(total), data.x.mean, data.y.mean);
  }
};

}  // namespace

void declare_boosting_pls(Registry& registry) {
  Declaration<BoostingPls> m(registry, "boosting_pls", "BoostingPLS", Kind::kRegressor);
  m.describe("Boosted PLS: small models in turn, each of what the shrunken earlier ones left.",
             "Zhang, Xu and Massart (2005); Friedman (2001)");
  m.info.example = {{"n_components", 2}, {"learning_rate", 0.5}};
  LinearStep::declare(m);
  m.accepts_sample_weight();
  m.parameter("n_components", &BoostingPls::n_components, "Of each member.").at_least(1);
  m.parameter("n_estimators", &BoostingPls::n_estimators, "The number of members.").between(1, 1e6);
  m.parameter("learning_rate", &BoostingPls::learning_rate,
              "The share of each member that is kept.")
      .above_and_at_most(0, 1);
  m.parameter("scale", &BoostingPls::scale,
              "Divide channels and responses by their standard deviations.");
}

}  // namespace overtone
