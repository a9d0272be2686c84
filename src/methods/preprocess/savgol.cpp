#include <algorithm>
#include <cmath>

#include "core/axis.h"
#include "core/declaration.h"
#include "engine/rows.h"

namespace overtone {
namespace {

constexpr Index kLongestWindow = 1001;
constexpr Index kHighestOrder = 20;

/// Row m holds the taps that give the fitted polynomial's derivative at point m of the window.
///
/// Orthonormal polynomials are built by Arnoldi's process on an abscissa scaled to [-1, 1], which
/// is a QR factorisation that never forms powers. The same recurrence gives their derivatives.
Matrix window_taps(Index window, Index order, Index deriv, double step) {
  const VectorOps ops({});
  const double half = std::max(1.0, static_cast<double>(window - 1) / 2);
  std::vector<Matrix> basis(deriv + 1, Matrix(order + 1, window));  // by derivative
  std::fill_n(basis[0][0], window, 1 / std::sqrt(static_cast<double>(window)));
  for (Index k = 1; k <= order; ++k) {
    for (Index d = 0; d <= deriv; ++d) {
      for (Index t = 0; t < window; ++t) {
        basis[d][k][t] = (static_cast<double>(t) / half - 1) * basis[d][k - 1][t] +
                         (d > 0 ? static_cast<double>(d) * basis[d - 1][k - 1][t] : 0);
      }
    }
    for (Index pass = 0; pass < 2 * k; ++pass) {
      const double overlap = ops.dot(basis[0].row(k), basis[0].row(pass % k));
      for (Matrix& values : basis) ops.add(-overlap, values.row(pass % k), values[k]);
    }
    const double length = std::sqrt(ops.dot(basis[0].row(k), basis[0].row(k)));
    for (Matrix& values : basis) ops.shift_and_scale(values.row(k), 0, 1 / length, values[k]);
  }

  const double unit = std::pow(half * step, -static_cast<double>(deriv));
  require(std::isfinite(unit), "a channel spacing of ", step, " is too small for a derivative");
  Matrix taps(window, window);
  for (Index m = 0; m < window; ++m) {
    for (Index k = 0; k <= order; ++k) ops.add(unit * basis[deriv][k][m], basis[0].row(k), taps[m]);
  }
  return taps;
}

struct Savgol final : Step {
  Index window_length = 11;
  Index polyorder = 2;
  Index deriv = 0;
  std::optional<double> delta;
  std::string mode = "interp";
  double step = 1;
  BandOperator map;

  void learn(const Context& /*context*/, const Inputs& in) override {
    step = delta.value_or(1);
    if (!delta && deriv > 0 && in.has("wavelengths") && in.X().cols > 1) {
      const std::optional<double> spacing = even_step(in.wavelengths());
      require(spacing.has_value(),
              "wavelengths are unevenly spaced; resample the spectra first, or give delta");
      step = *spacing;
    }
    build(in.X().cols);
  }

  void finish_loading() override { build(n_features()); }

  void build(Index p) {
    require(window_length % 2 == 1 && window_length <= std::min(p, kLongestWindow),
            "window_length must be odd, at most ", kLongestWindow, " and at most the ", p,
            " feature(s) of X; got ", window_length);
    require(polyorder < window_length && polyorder <= kHighestOrder,
            "polyorder must be below window_length and at most ", kHighestOrder, "; got ",
            polyorder);
    require(deriv <= polyorder, "deriv must be at most polyorder, which is ", polyorder, "; got ",
            deriv);
    require(step != 0, "delta cannot be zero");

    const Matrix taps = window_taps(window_length, polyorder, deriv, step);
    const Index half = window_length / 2;
    map = BandOperator(p);
    for (Index m = 0; m < half; ++m) map.append(1, 0, edge_taps(taps, m));
    map.append(p - 2 * half, 0, taps.row(half));
    for (Index m = half + 1; m < window_length; ++m)
      map.append(1, p - window_length, edge_taps(taps, m));
  }

  /// For point m of the first or last window. Padding folds the central taps back into it.
  Vector edge_taps(MatrixView taps, Index m) const {
    if (mode == "interp") return {taps[m], taps[m] + window_length};
    const Index last = window_length - 1;
    Vector folded(window_length, 0.0);
    for (Index t = 0; t <= last; ++t) {
      const Index wanted = m + t - last / 2;
      const Index edge = std::clamp<Index>(wanted, 0, last);
      const Index beyond = wanted - edge;
      const Index repeat = mode == "reflect" ? std::clamp<Index>(beyond, -1, 1) : 0;
      folded[mode == "nearest" ? edge : edge - beyond + repeat] += taps[last / 2][t];
    }
    return folded;
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    return apply_rows(context, map, in.X());
  }
  std::optional<BandOperator> linear_operator() const override { return map; }
};

}  // namespace

void declare_savgol(Registry& registry) {
  Declaration<Savgol> m(registry, "pp_savgol", "SavitzkyGolay", Kind::kTransformer);
  m.describe("Smooths or differentiates by fitting a polynomial to a window around each channel.",
             "Savitzky and Golay (1964)");
  m.info.learns = false;
  m.info.example = {{"window_length", 15}, {"deriv", 1}};
  m.info.narrow_example = {{"window_length", 1}, {"polyorder", 0}};
  m.parameter("window_length", &Savgol::window_length, "Channels in the window: odd, at most 1001.")
      .at_least(1);
  m.parameter("polyorder", &Savgol::polyorder, "Degree of the polynomial, at most 20.").at_least(0);
  m.parameter("deriv", &Savgol::deriv, "Order of the derivative.").at_least(0);
  m.parameter("delta", &Savgol::delta,
              "Signed channel spacing; none takes it from the wavelengths, or as 1 without them.")
      .any_size = true;
  m.parameter("mode", &Savgol::mode,
              "At the ends, interp uses the outermost window's polynomial; the others pad, as in "
              "scipy.ndimage.")
      .one_of({"interp", "nearest", "reflect", "mirror"});
  m.uses_axis();
  m.state("delta", &Savgol::step, {}, "The spacing used.");
  m.operation("transform", &Savgol::transform, {"samples", "features"}, "The filtered spectra.");
}

}  // namespace overtone
