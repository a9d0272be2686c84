#include "methods/shared/band_step.h"

#include <cmath>

#include "core/axis.h"
#include "engine/streams.h"

namespace overtone {

Matrix BandStep::transform(const Context& context, const Inputs& in) const {
  return apply_to_spectra(context, map_, in.X());
}

void BandStep::learn(const Context& /*context*/, const Inputs& in) { map_ = build(in.X().cols); }

void BandStep::finish_loading() {
  require(n_features() < std::numeric_limits<int>::max(), "has too many features");
  map_ = build(n_features());
}

void DerivativeStep::learn(const Context& context, const Inputs& in) {
  const Span axis = derivative_order() > 0 ? in.wavelengths() : Span();
  step_ = derivative_step(delta_, axis);
  if (derivative_order() % 2 == 1 && !axis.empty() && step_ * (axis.back() - axis.front()) < 0) {
    warn(context,
         text("delta is ", step_, ", but the wavelengths run from ", axis.front(), " to ",
              axis.back(), ", so the derivative has the opposite sign to that along them"));
  }
  BandStep::learn(context, in);
}

double DerivativeStep::per_unit(double channels) const {
  require(step_ != 0, "delta cannot be zero");
  const double divisor = std::pow(channels * step_, static_cast<double>(derivative_order()));
  require(std::abs(divisor) >= kSmallestDivisor, "a channel spacing of ", step_,
          " is too small for a derivative");
  return 1 / divisor;
}

Vector DerivativeStep::in_axis_units(Vector taps) const {
  const double factor = per_unit();
  for (double& tap : taps) tap *= factor;
  return taps;
}

}  // namespace overtone
