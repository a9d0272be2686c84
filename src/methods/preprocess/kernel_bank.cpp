#include <algorithm>
#include <cmath>

#include "methods/shared/band_step.h"
#include "methods/shared/convolution.h"

namespace overtone {
namespace {

struct KernelBank final : BandStep {
  static constexpr double kMostValues = 1 << 25;

  Vector alphas = {0.5, 1, 1.5, 2};
  Vector scales = {1, 2};
  Indices kernel_sizes = {15, 31};
  double sigma = 3;

  BandOperator build(Index p) const override {
    require(!alphas.empty() && !scales.empty() && !kernel_sizes.empty(),
            "alphas, scales and kernel_sizes each need a value");
    double values = 0;
    for (const Index size : kernel_sizes) {
      require(size % 2 == 1 && size <= p, "kernel_sizes must be odd and at most the ", p,
              " feature(s) of X; got ", size);
      values += static_cast<double>(p) + std::pow(static_cast<double>(size), 2);
    }
    require(values * static_cast<double>(alphas.size() * scales.size()) <= kMostValues,
            "alphas, scales and kernel_sizes make too large a bank for ", p, " channels");

    BandOperator bank(p);
    for (const double alpha : alphas) {
      for (const double scale : scales) {
        for (const Index size : kernel_sizes) {
          const BandOperator one = kernel_operator(p, taps(alpha, scale, size), Edge::kNearest);
          for (const Band& band : one.bands()) {
            bank.append(band.count, band.input, Span(one.taps()).subspan(band.tap, band.width));
          }
        }
      }
    }
    return bank;
  }

  /// The kernel reversed, as a convolution has it. Logarithms keep a narrow one from vanishing.
  Vector taps(double alpha, double scale, Index size) const {
    const bool odd = alpha >= 0.1;
    const Index half = size / 2;
    Vector out(size);
    for (Index j = 0; j < size; ++j) {
      const double t = scale * static_cast<double>(std::abs(j - half));
      out[j] = (odd ? alpha * std::log(t) : 0) - std::pow(t / sigma, 2) / 2;
    }
    const double peak = std::ranges::max(out);
    double total = 0;
    for (double& tap : out) total += tap = std::exp(tap - peak);
    require(std::isfinite(total), "an alpha of ", alpha, ", a scale of ", scale, ", a sigma of ",
            sigma, " and a kernel size of ", size, " give a kernel that cannot be normalised");
    for (Index j = 0; j < size; ++j) out[j] /= odd && j > half ? -total : total;
    return out;
  }
};

}  // namespace

void declare_kernel_bank(Registry& registry) {
  Declaration<KernelBank> m(registry, "fck", "FCK", Kind::kTransformer);
  m.describe(
      "Fractional convolutional kernel bank. Convolves with sign(t) |t|^alpha exp(-t^2 / 2 "
      "sigma^2), scaled to a unit sum of magnitudes, for every alpha, scale and size, and joins "
      "the results with alpha varying slowest and the size fastest. The end values are repeated "
      "beyond the ends. These are not fractional derivatives: every such kernel responds to slope, "
      "with the sign reversed.");
  m.info.narrow_example = {{"alphas", Vector{0}}, {"kernel_sizes", Indices{1}}};
  m.parameter("alphas", &KernelBank::alphas, "The powers; below 0.1, the Gaussian is used alone.")
      .at_least(0);
  m.parameter("scales", &KernelBank::scales, "Steps of t from one channel to the next.").above(0);
  m.parameter("kernel_sizes", &KernelBank::kernel_sizes, "Channels in a kernel: odd.").at_least(1);
  m.parameter("sigma", &KernelBank::sigma, "Width of the Gaussian, in units of t.").above(0);
  BandStep::declare(m, "outputs", "The filtered spectra of all kernels, side by side.");
}

}  // namespace overtone
