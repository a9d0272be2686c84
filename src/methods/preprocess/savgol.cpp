#include <algorithm>

#include "engine/rows.h"
#include "methods/shared/band_step.h"
#include "methods/shared/convolution.h"
#include "methods/shared/polynomials.h"

namespace overtone {
namespace {

constexpr Index kLongestWindow = 1001;

struct Savgol final : DerivativeStep {
  Index window_length = 11;
  Index polyorder = 2;
  Index deriv = 0;
  std::string mode = "interp";

  Index derivative_order() const override { return deriv; }

  BandOperator build(Index p) const override {
    require(window_length % 2 == 1 && window_length <= std::min(p, kLongestWindow),
            "window_length must be odd, at most ", kLongestWindow, " and at most the ", p,
            " feature(s) of X; got ", window_length);
    require(polyorder < window_length && polyorder <= kHighestDegree,
            "polyorder must be below window_length and at most ", kHighestDegree, "; got ",
            polyorder);
    require(deriv <= polyorder, "deriv must be at most polyorder, which is ", polyorder, "; got ",
            deriv);
    const Matrix taps = window_taps();
    return mode == "interp" ? window_operator(p, taps)
                            : kernel_operator(p, taps.row(window_length / 2), edge_named(mode));
  }

  /// Row m holds the taps that give the fitted polynomial's derivative at point m of the window.
  Matrix window_taps() const {
    const VectorOps ops({});
    const auto basis = polynomial_derivatives(unit_axis({}, window_length), polyorder, deriv);
    const double unit = per_unit(static_cast<double>(window_length - 1) / 2);
    Matrix taps(window_length, window_length);
    for (Index m = 0; m < window_length; ++m) {
      for (Index k = 0; k <= polyorder; ++k) {
        ops.add(unit * basis[deriv][k][m], basis[0].row(k), taps[m]);
      }
    }
    return taps;
  }
};

}  // namespace

void declare_savgol(Registry& registry) {
  Declaration<Savgol> m(registry, "pp_savgol", "SavitzkyGolay", Kind::kTransformer);
  m.describe("Smooths or differentiates by fitting a polynomial to a window around each channel.",
             "Savitzky and Golay (1964)");
  m.info.example = {{"window_length", 15}, {"deriv", 1}};
  m.info.narrow_example = {{"window_length", 1}, {"polyorder", 0}};
  m.parameter("window_length", &Savgol::window_length, "Channels in the window: odd, at most 1001.")
      .at_least(1);
  m.parameter("polyorder", &Savgol::polyorder, "Degree of the polynomial, at most 20.").at_least(0);
  m.parameter("deriv", &Savgol::deriv, "Order of the derivative.").at_least(0);
  DerivativeStep::declare_delta(m).any_size = true;
  m.parameter("mode", &Savgol::mode,
              "At the ends, interp uses the outermost window's polynomial; the others pad, as in "
              "scipy.ndimage, constant with zeros.")
      .one_of({"interp", "nearest", "reflect", "mirror", "constant"});
  m.uses_axis();
  BandStep::declare(m, "features", "The filtered spectra.");
}

}  // namespace overtone
