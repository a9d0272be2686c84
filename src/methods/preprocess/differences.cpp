#include <algorithm>
#include <numeric>

#include "engine/rows.h"
#include "methods/shared/band_step.h"
#include "methods/shared/convolution.h"

namespace overtone {
namespace {

/// Central differences with one-sided ends, as a dense matrix.
Matrix gradient_matrix(Index size, Index edge_order) {
  const Vector end = edge_order == 1 ? Vector{-1, 1} : Vector{-1.5, 2, -0.5};
  Matrix taps(size, size);
  for (Index t = 0; t <= edge_order; ++t) {
    taps[0][t] = end[t];
    taps[size - 1][size - 1 - t] = -end[t];
  }
  for (Index m = 1; m < size - 1; ++m) {
    taps[m][m - 1] = -0.5;
    taps[m][m + 1] = 0.5;
  }
  return taps;
}

struct FirstDerivative : DerivativeStep {
  Index edge_order = 2;

  Index derivative_order() const override { return 1; }

  BandOperator build(Index p) const override {
    require(edge_order < p, "edge_order must be below the ", p, " feature(s) of X; got ",
            edge_order);
    const Matrix once = gradient_matrix(std::min(p, 2 * derivative_order() + 1), edge_order);
    Matrix taps = derivative_order() == 1 ? once : combine({}, once, once);
    const double unit = per_unit();
    std::for_each_n(taps.data(), taps.size(), [&](double& tap) { tap *= unit; });
    return window_operator(p, taps);
  }
};

struct SecondDerivative final : FirstDerivative {
  Index derivative_order() const override { return 2; }
};

struct ForwardDifference final : DerivativeStep {
  Index order = 1;

  Index derivative_order() const override { return order; }

  BandOperator build(Index p) const override {
    require(order < p, "order must be below the ", p, " feature(s) of X; got ", order);
    Vector taps(order + 1, 0.0);
    taps.back() = 1;
    for (Index k = 0; k < order; ++k) {
      for (Index t = 0; t < order; ++t) taps[t] -= taps[t + 1];
    }
    BandOperator map(p);
    map.append(p - order, 0, in_axis_units(taps));
    return map;
  }

  Vector output_axis(Span axis) const override {
    Vector middles;
    for (Index j = order; j < std::ssize(axis); ++j) {
      middles.push_back(std::midpoint(axis[j - order], axis[j]));
    }
    return middles;
  }
};

struct NorrisWilliams final : DerivativeStep {
  Index segment = 5;
  Index gap = 5;
  Index deriv = 1;

  Index derivative_order() const override { return deriv; }

  BandOperator build(Index p) const override {
    require(segment % 2 == 1 && segment <= p, "segment must be odd and at most the ", p,
            " feature(s) of X; got ", segment);
    require(gap < p, "gap must be below the ", p, " feature(s) of X; got ", gap);
    const Vector stencil = deriv == 1 ? Vector{-0.5, 0, 0.5} : Vector{1, -2, 1};
    const double unit = per_unit(static_cast<double>(gap)) / static_cast<double>(segment);
    Vector taps(segment + 2 * gap, 0.0);
    for (Index k = 0; k < 3; ++k) {
      for (Index t = 0; t < segment; ++t) taps[k * gap + t] += stencil[k] * unit;
    }
    return kernel_operator(p, taps, Edge::kNearest);
  }
};

template <class Method>
void declare_gradient(Declaration<Method>& m) {
  m.info.narrow_example = {{"edge_order", 1}};
  DerivativeStep::declare_delta(m);
  m.parameter("edge_order", &FirstDerivative::edge_order,
              "The one-sided differences at the ends are exact for polynomials of this degree.")
      .between(1, 2);
  m.uses_axis();
  BandStep::declare(m, "features", "The derivatives.");
}

void declare_forward_difference(Registry& registry) {
  Declaration<ForwardDifference> m(registry, "pp_derivate", "Difference", Kind::kTransformer);
  m.describe(
      "Forward differences of any order along the axis, divided by that power of the spacing. Each "
      "order drops a channel, and a result lies midway between the channels that it is made from.");
  m.parameter("order", &ForwardDifference::order, "Order of the derivative.").between(1, 100);
  DerivativeStep::declare_delta(m);
  m.uses_axis();
  BandStep::declare(m, "differences", "The derivatives.");
}

void declare_norris_williams(Registry& registry) {
  Declaration<NorrisWilliams> m(registry, "pp_norris_williams", "NorrisWilliams",
                                Kind::kTransformer);
  m.describe(
      "Gap-segment derivative. With m the moving average and g the gap, it is (m[j+g] - m[j-g]) / "
      "2g or (m[j+g] - 2 m[j] + m[j-g]) / g^2, per unit of the axis. The end values are repeated "
      "beyond the ends.",
      "Norris and Williams (1984)");
  m.info.narrow_example = {{"segment", 1}, {"gap", 1}};
  m.parameter("segment", &NorrisWilliams::segment, "Channels in each average: odd.").at_least(1);
  m.parameter("gap", &NorrisWilliams::gap,
              "Channels from the one computed to the centre of each outer segment.")
      .at_least(1);
  m.parameter("deriv", &NorrisWilliams::deriv, "Order of the derivative.").between(1, 2);
  DerivativeStep::declare_delta(m);
  m.uses_axis();
  BandStep::declare(m, "features", "The derivatives.");
}

}  // namespace

void declare_differences(Registry& registry) {
  Declaration<FirstDerivative> first(registry, "pp_first_derivative", "FirstDerivative",
                                     Kind::kTransformer);
  first.describe(
      "Central differences, (x[j+1] - x[j-1]) / 2 per unit of the axis, with one-sided ones at the "
      "ends, as in numpy.gradient.");
  declare_gradient(first);

  Declaration<SecondDerivative> second(registry, "pp_second_derivative", "SecondDerivative",
                                       Kind::kTransformer);
  second.describe(
      "pp_first_derivative applied twice, which away from the ends is (x[j+2] - 2 x[j] + x[j-2]) / "
      "4. For the three-point stencil, use pp_derivate of order 2.");
  declare_gradient(second);

  declare_forward_difference(registry);
  declare_norris_williams(registry);
}

}  // namespace overtone
