#include <cmath>

#include "methods/shared/band_step.h"
#include "methods/shared/convolution.h"

namespace overtone {
namespace {

struct GaussianFilter final : DerivativeStep {
  double sigma = 1;
  Index order = 0;
  double truncate = 4;
  std::string mode = "reflect";

  Index derivative_order() const override { return order; }

  BandOperator build(Index p) const override {
    const double window = 2 * std::floor(truncate * sigma + 0.5) + 1;
    require(window <= static_cast<double>(p), "a sigma of ", sigma, " with a truncate of ",
            truncate, " gives a window of ", window, " channels, but X has ", p, " feature(s)");
    return kernel_operator(p, in_axis_units(gaussian_taps(sigma, truncate, order)),
                           edge_named(mode));
  }
};

}  // namespace

void declare_gaussian(Registry& registry) {
  Declaration<GaussianFilter> m(registry, "pp_gaussian", "Gaussian", Kind::kTransformer);
  m.describe(
      "Convolves with a Gaussian of unit sum, or with its derivative per unit of the axis, as in "
      "scipy.ndimage. The second derivative's kernel does not quite sum to zero, so it passes a "
      "little of any offset; a larger truncate lessens that.");
  m.info.example = {{"sigma", 2.0}, {"order", 1}};
  m.info.narrow_example = {{"sigma", 0.1}};
  m.parameter("sigma", &GaussianFilter::sigma, "Standard deviation, in channels.").above(0);
  m.parameter("order", &GaussianFilter::order, "Order of the derivative.").between(0, 2);
  m.parameter("truncate", &GaussianFilter::truncate, "The kernel reaches this many sigmas.")
      .above(0);
  m.parameter("mode", &GaussianFilter::mode,
              "How the ends are padded, as in scipy.ndimage; constant pads with zeros.")
      .one_of({"nearest", "reflect", "mirror", "constant"});
  DerivativeStep::declare_delta(m);
  m.uses_axis();
  BandStep::declare(m, "features", "The filtered spectra.");
}

}  // namespace overtone
