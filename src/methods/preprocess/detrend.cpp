#include "core/declaration.h"
#include "engine/row_step.h"
#include "methods/shared/background.h"
#include "methods/shared/polynomials.h"

namespace overtone {
namespace {

struct Detrend final : RowStep {
  Index degree = 1;
  Vector positions;
  Background trend;

  void learn(const Context& /*context*/, const Inputs& in) override {
    positions = unit_axis(in.wavelengths(), in.X().cols);
    finish_loading();
  }

  void finish_loading() override { trend = Background(positions, degree); }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    return map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
      trend.remove(ops, x.row(i), trend.coefficients(ops, x.row(i)), 1, out);
    });
  }

  bool add_to(RowProgram& program) const override {
    trend.add_to(program);
    return true;
  }

  /// A projection is its own transpose.
  std::optional<Vector> fold_back(Span coefficients) const override {
    const StreamOps ops({});
    Vector out(coefficients.size());
    trend.remove(ops, coefficients, trend.coefficients(ops, coefficients), 1, out.data());
    return out;
  }
};

}  // namespace

void declare_detrend(Registry& registry) {
  Declaration<Detrend> m(registry, "pp_detrend", "Detrend", Kind::kTransformer);
  m.describe(
      "Subtracts from each spectrum its least-squares polynomial in the axis, which need not be "
      "even. The paper's SNV-detrend is pp_snv followed by degree 2.",
      "Barnes, Dhanoa and Lister (1989)");
  m.info.learns = false;
  m.info.narrow_example = {{"degree", 0}};
  m.parameter("degree", &Detrend::degree, "Degree of the polynomial.").between(0, kHighestDegree);
  m.uses_axis();
  m.state("positions", &Detrend::positions, {"features"}, "The axis, mapped to [-1, 1].");
  m.operation("transform", &Detrend::transform, {"samples", "features"}, "The detrended spectra.")
      .scans_spectra = true;
}

}  // namespace overtone
