#include "engine/pls_loop.h"
#include "methods/shared/linear_step.h"

namespace overtone {
namespace {

struct RidgePls final : LinearStep {
  Index n_components = 2;
  double alpha = 1;
  bool scale = false;
  Index found = 0;

  void learn(const Context& context, const Inputs& in) override {
    const CentredData data = centre_data(context, in.X(), in.y(), in.sample_weight(), scale);
    PlsLoop loop(context, data, alpha);
    loop.run(n_components, [&] { return loop.pls_weights(); });
    found = loop.components();
    keep_model(context, loop.fit(), n_components, in.X());
  }
};

}  // namespace

void declare_ridge_pls(Registry& registry) {
  Declaration<RidgePls> m(registry, "ridge_pls", "RidgePLS", Kind::kRegressor);
  m.describe(
      "PLS with a ridge added to X'X. With as many components as channels it is ridge regression.",
      "Hoerl and Kennard (1970)");
  m.info.example = {{"n_components", 10}, {"alpha", 1e-3}};
  m.info.narrow_example = {{"alpha", 0.01}};
  m.info.scans_spectra = true;
  LinearStep::declare(m);
  m.accepts_sample_weight();
  m.parameter("n_components", &RidgePls::n_components, "Latent variables.").at_least(1);
  m.parameter("alpha", &RidgePls::alpha, "The ridge, in the units of X'X; 0 is PLS.").at_least(0);
  m.parameter("scale", &RidgePls::scale,
              "Divide channels and responses by their standard deviations.");
  m.state("n_components", &RidgePls::found, {}, "The number of components used.");
}

}  // namespace overtone
