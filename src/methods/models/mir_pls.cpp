#include "engine/pls_loop.h"
#include "engine/small_algebra.h"
#include "methods/shared/fit_warnings.h"
#include "methods/shared/linear_step.h"

namespace overtone {
namespace {

struct InversePls final : LinearStep {
  Index n_components = 2;
  double epsilon = 0;
  Index found = 0;
  Matrix spectra;

  void learn(const Context& context, const Inputs& in) override {
    CentredData given = centre_data(context, in.X(), in.y(), in.sample_weight());
    const CentredData data{std::move(given.y), std::move(given.x)};
    const CentredTable& y = data.x;
    const Index q = in.y().cols;
    PlsLoop loop(context, data);
    loop.run(std::min(n_components, q), [&] { return loop.pls_weights(); });
    found = loop.components();
    if (warn_of_constants(context, *this, y.mean, y.scale))
      warn_of_shortfall(context, *this, std::min(n_components, q), found, in.X());
    spectra = transposed(loop.fit().coefficients(found));

    // (K K' + epsilon I)^+ K, from the SVD of K.
    Svd parts = small_svd(spectra);
    for (Index k = 0; k < parts.right.rows(); ++k) {
      const double value = parts.values[k];
      const double factor = k < found && value > 0 ? 1 / (value + epsilon / value) : 0;
      for (Index j = 0; j < spectra.cols(); ++j) parts.right[k][j] *= factor;
    }
    keep_model(small_product(parts.left, parts.right), data.y.mean, y.mean);
  }
};

}  // namespace

void declare_mir_pls(Registry& registry) {
  Declaration<InversePls> m(registry, "mir_pls", "InverseRegressionPLS", Kind::kRegressor);
  m.describe(
      "Multivariate inverse-regression PLS: models the spectra from the responses by PLS, and "
      "inverts that map. With a component for each response it is classical least squares, so it "
      "suits mixtures whose every constituent is among the responses.",
      "Haaland and Thomas (1988)");
  m.info.scans_spectra = true;
  LinearStep::declare(m);
  m.accepts_sample_weight();
  m.parameter("n_components", &InversePls::n_components,
              "Latent variables; at most as many as there are responses are used.")
      .at_least(1);
  m.parameter("epsilon", &InversePls::epsilon, "A ridge on the inversion.").at_least(0);
  m.state("n_components", &InversePls::found, {}, "The number of components used.");
  m.state("pure_spectra", &InversePls::spectra, {"responses", "features"},
          "What a unit of each response adds to a spectrum.");
}

}  // namespace overtone
