#include "core/declaration.h"
#include "engine/baselines.h"

namespace overtone {
namespace {

struct Whittaker final : Step {
  double lam = 100;

  void learn(const Context& /*context*/, const Inputs& /*in*/) override {}

  Matrix transform(const Context& context, const Inputs& in) const {
    return whittaker_smooth(context, in.X(), lam);
  }

  /// The smoother's matrix is symmetric.
  std::optional<Vector> fold_back(Span coefficients) const override {
    const Matrix folded = whittaker_smooth({}, MatrixView::one_row(coefficients), lam);
    return Vector(folded.data(), folded.data() + folded.size());
  }
};

}  // namespace

void declare_whittaker(Registry& registry) {
  Declaration<Whittaker> m(registry, "pp_whittaker", "Whittaker", Kind::kTransformer);
  m.describe(
      "Whittaker smoother: the curve nearest to the spectrum under a penalty on its second "
      "differences, taken by channel. A straight line is unchanged.",
      "Eilers (2003)");
  m.info.learns = false;
  m.parameter("lam", &Whittaker::lam,
              "Smoothness. Waves of 2 pi lam^(1/4) channels keep about half their height.")
      .above(0);
  m.operation("transform", &Whittaker::transform, {"samples", "features"}, "The smoothed spectra.")
      .scans_spectra = true;
}

}  // namespace overtone
