#include <cmath>

#include "core/declaration.h"
#include "engine/row_step.h"
#include "engine/streams.h"

namespace overtone {
namespace {

struct Snv final : RowStep {
  bool with_mean = true;
  bool with_std = true;
  Index ddof = 1;

  void learn(const Context& /*context*/, const Inputs& in) override {
    require(!with_std || in.X().cols > ddof, "ddof must be below the number of channels; got ",
            ddof, " for ", in.X().cols, " feature(s)");
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const MatrixView x = in.X();
    const StreamOps ops(context);
    return map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
      const auto [mean, squares, count] = ops.spread(x.row(i));
      double factor = with_std ? std::sqrt((count - static_cast<double>(ddof)) / squares) : 1;
      if (squares == 0) factor = with_mean ? 0 : 1;
      ops.scale(x.row(i), with_mean ? mean : 0, factor, out);
    });
  }

  bool add_to(RowProgram& program) const override {
    program.standardise({0, n_features()}, {with_mean, with_std, static_cast<double>(ddof)});
    return true;
  }
};

}  // namespace

void declare_snv(Registry& registry) {
  Declaration<Snv> m(registry, "pp_snv", "SNV", Kind::kTransformer);
  m.describe(
      "Standard normal variate: centres and scales each spectrum by itself. A flat spectrum is not "
      "scaled.",
      "Barnes, Dhanoa and Lister (1989)");
  m.info.learns = false;
  m.parameter("with_mean", &Snv::with_mean, "Subtract the spectrum's mean.");
  m.parameter("with_std", &Snv::with_std, "Divide by the spectrum's standard deviation.");
  m.parameter("ddof", &Snv::ddof, "The variance's divisor is the channel count less this.")
      .at_least(0);
  m.operation("transform", &Snv::transform, {"samples", "features"}, "The corrected spectra.")
      .scans_spectra = true;
}

}  // namespace overtone
