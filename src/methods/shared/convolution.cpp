#include "methods/shared/convolution.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"
#include "overtone/error.h"

namespace overtone {
namespace {

constexpr Index kMostEdgeTaps = Index{1} << 25;
constexpr double kLargestRadius = 1e5;

}  // namespace

Edge edge_named(std::string_view mode) {
  if (mode == "nearest") return Edge::kNearest;
  if (mode == "reflect") return Edge::kReflect;
  if (mode == "mirror") return Edge::kMirror;
  require(mode == "constant", "mode must be nearest, reflect, mirror or constant; got ", mode);
  return Edge::kConstant;
}

BandOperator kernel_operator(Index channels, Span taps, Edge edge) {
  const Index width = std::ssize(taps);
  const Index half = width / 2;
  require(std::min(channels, width) * width <= kMostEdgeTaps, "a kernel of ", width,
          " points is too long for spectra of ", channels, " channels");
  BandOperator map(channels);
  Vector folded;
  while (map.outputs() < channels) {
    const Index j = map.outputs();
    if (j == half && width <= channels) {
      map.append(channels - width + 1, 0, taps);
      continue;
    }
    const Index first = std::max<Index>(j - half, 0);
    folded.assign(std::min(j + half + 1, channels) - first, 0.0);
    for (Index t = 0; t < width; ++t) {
      const Index source = source_of(j + t - half, channels, edge);
      if (source >= 0) folded[source - first] += taps[t];
    }
    map.append(1, first, folded);
  }
  return map;
}

BandOperator window_operator(Index channels, MatrixView taps) {
  const Index middle = taps.rows / 2;
  const Index last_start = channels - taps.rows;
  BandOperator map(channels);
  for (Index m = 0; m < taps.rows; ++m) {
    map.append(m == middle ? last_start + 1 : 1, m > middle ? last_start : 0, taps.row(m));
  }
  return map;
}

Vector gaussian_taps(double sigma, double truncate, Index order) {
  const double radius = std::floor(truncate * sigma + 0.5);
  require(radius <= kLargestRadius, "a Gaussian with a sigma of ", sigma, " channels, cut at ",
          truncate, " sigmas, is too wide: it may reach at most ", kLargestRadius, " channels");
  require(radius > 0 || order == 0, "a Gaussian with a sigma of ", sigma, " channels, cut at ",
          truncate, " sigmas, covers one channel and so has no derivative");
  if (radius == 0) return {1.0};

  Vector taps(2 * static_cast<Index>(radius) + 1);
  const auto z = [&](std::size_t t) { return (static_cast<double>(t) - radius) / sigma; };
  for (std::size_t t = 0; t < taps.size(); ++t) taps[t] = std::exp(-z(t) * z(t) / 2);
  const double total = sum(taps);
  for (std::size_t t = 0; t < taps.size(); ++t) {
    taps[t] /= total;
    if (order == 1) taps[t] *= z(t) / sigma;
    if (order == 2) taps[t] *= (z(t) * z(t) - 1) / (sigma * sigma);
  }
  return taps;
}

}  // namespace overtone
