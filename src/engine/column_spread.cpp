#include "engine/column_spread.h"

#include <algorithm>
#include <cmath>

#include "backend/fit_layout.h"
#include "core/statistics.h"
#include "engine/streams.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// Judged by a few rows, since a float64 value all but never fits by chance.
bool went_through_single(MatrixView x) {
  const Index sampled = std::min<Index>(x.rows, 16);
  for (Index i = 0; i < sampled; ++i) {
    if (!std::ranges::all_of(x.row(i * x.rows / sampled), is_single)) return false;
  }
  return true;
}

/// The largest sum of squares that rounding to float32 puts along one direction. Independent errors
/// of deviation s have no singular value much above s (sqrt(n) + sqrt(p)). `floor` is that of a
/// column in float64, which gives its size.
double single_noise(Index rows, std::size_t columns, double floor) {
  const double reach = 1 + std::sqrt(static_cast<double>(columns) / static_cast<double>(rows));
  return floor / kNoiseFloor * std::pow(kSingleRoundoff * reach, 2);
}

}  // namespace

Vector ColumnSpread::autoscale() {
  const auto n = static_cast<double>(rows);
  Vector factors(mean.size());
  Vector live_floors;
  for (std::size_t j = 0; j < mean.size(); ++j) {
    const bool varies = squares[j] > floors[j];
    factors[j] = varies ? std::sqrt(n) / std::sqrt(squares[j]) : 0;
    floors[j] = varies ? n * (floors[j] / squares[j]) : 0;
    squares[j] = varies ? n : 0;
    mean[j] *= factors[j];
    if (varies) live_floors.push_back(floors[j]);
  }
  // A barely varying column would otherwise make all the weak axes count as rounding error.
  noise = live_floors.empty() ? 0 : static_cast<double>(live_floors.size()) * median(live_floors);
  if (single && noise > 0) noise += single_noise(rows, live_floors.size(), median(live_floors));
  return factors;
}

void check_not_tiny(Span means, Span squares) {
  constexpr double kLeastSize = 1e-145;
  double size = std::sqrt(std::ranges::max(squares));
  for (const double mean : means) size = std::max(size, std::abs(mean));
  require(size == 0 || size >= kLeastSize, "all the values are below ", kLeastSize,
          " in size, so that their squares underflow; rescale them");
}

ColumnSpread column_spread(const Context& context, MatrixView x) {
  auto [means, squares] = scan_moments(context, x);
  check_not_tiny(means, squares);
  ColumnSpread out{x.rows, std::move(means), std::move(squares), Vector(x.cols)};
  for (Index j = 0; j < x.cols; ++j) {
    const double offset = static_cast<double>(x.rows) * out.mean[j] * out.mean[j];
    out.floors[j] = kNoiseFloor * (out.squares[j] + offset);
  }
  out.noise = sum(out.floors);
  out.single = went_through_single(x);
  if (out.single) {
    // An exactly constant column has the same error in every row, however large it is.
    double largest = 0;
    for (Index j = 0; j < x.cols; ++j) {
      if (out.squares[j] > 0) {
        largest = std::max(largest, out.floors[j]);
      } else if (x[0][j] != out.mean[j]) {
        out.noise += out.floors[j] / kNoiseFloor * kSingleNoise * kSingleNoise;
      }
    }
    out.noise += single_noise(x.rows, out.floors.size(), largest);
  }
  return out;
}

}  // namespace overtone
