#include <cmath>

#include "core/real.h"
#include "engine/krylov.h"
#include "engine/small_algebra.h"
#include "methods/shared/loop_step.h"

namespace overtone {
namespace {

struct DomainInvariantPls final : PlsStep {
  double alpha = 1;

  /// (I + alpha |D| / y'y)^-1 X'y, where D is the difference of the two covariances.
  Vector weights(const Context& context, const PlsLoop& source, const PlsLoop& target,
                 double y_squares) const {
    const VectorOps ops(context);
    Vector image;
    const auto difference = [&](Span v) {
      Vector z(v.size(), 0.0);
      ops.add(1 / source.data().x.weight, source.gram_times(v, image), z.data());
      ops.add(-1 / target.data().x.weight, target.gram_times(v, image), z.data());
      return z;
    };
    return krylov_limit(context, source.pls_weights(), difference, [&](MatrixView projected) {
      const EigenPairs pairs = small_eigen(projected);
      Vector shares = column_of(pairs.vectors, 0);
      for (std::size_t k = 0; k < shares.size(); ++k)
        shares[k] /= y_squares + alpha * std::abs(pairs.values[k]);
      return weighted_rows(shares, pairs.vectors);
    });
  }

  void learn(const Context& context, const Inputs& in) override {
    const CentredData data = centre_data(context, in.X(), in.y());
    PlsLoop source(context, data);
    if (!in.has("target")) {
      warn(context, "was given no target spectra, so it is plain PLS");
      source.run(asked_components(), [&] { return source.pls_weights(); });
      return finish_fit(context, source.fit(), in.X());
    }
    require(in.get("target").rows >= 2, "target needs at least 2 spectra; got ",
            in.get("target").rows);
    const CentredData other = centre_data(context, in.get("target"), {});
    PlsLoop target(context, other);
    Vector residuals = column_of(data.y.values, 0);
    source.run(asked_components(), [&] {
      if (source.components() > 0) {
        const PlsLoop::Component& last = source[source.components() - 1];
        VectorOps(context).add(-last.y_loading[0], last.scores, residuals.data());
        target.add(last.weights);
      }
      const double squares = std::pow(length_of(residuals), 2);
      return alpha > 0 && squares > 0 ? weights(context, source, target, squares)
                                      : source.pls_weights();
    });
    PlsFit fit = source.fit();
    fit.x_mean = other.x.mean;
    finish_fit(context, std::move(fit), in.X());
  }
};

}  // namespace

void declare_di_pls(Registry& registry) {
  Declaration<DomainInvariantPls> m(registry, "di_pls", "DomainInvariantPLS", Kind::kRegressor);
  m.describe(
      "Domain-invariant PLS: a model for another instrument or condition, from spectra of that "
      "which have no reference values and need not be of the same samples. Its weights avoid "
      "directions in which the two domains vary differently. New spectra are centred by the "
      "target's mean, so its samples must have about the mean response of the source's.",
      "Nikzad-Langerodi, Zellinger, Lughofer and Saminger-Platz (2018); Nikzad-Langerodi, "
      "Zellinger, Saminger-Platz and Moser (2020)");
  m.info.example = {{"n_components", 5}};
  PlsStep::declare_response(m, false);
  m.accepts("target", "Spectra of the domain that the model is for, on the channels of X.");
  PlsStep::declare_components(m);
  m.parameter("alpha", &DomainInvariantPls::alpha,
              "The weight of invariance. It depends on the scale of X and y, so search it by "
              "powers of ten.")
      .at_least(0);
  PlsStep::declare_model(m);
}

}  // namespace overtone
