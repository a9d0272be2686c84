#include "engine/column_spread.h"

#include <cmath>

#include "backend/fit_layout.h"
#include "core/statistics.h"
#include "engine/streams.h"

namespace overtone {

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
  return factors;
}

ColumnSpread column_spread(const Context& context, MatrixView x) {
  auto [means, squares] = scan_moments(context, x);
  ColumnSpread out{x.rows, std::move(means), std::move(squares), Vector(x.cols)};
  for (Index j = 0; j < x.cols; ++j) {
    const double offset = static_cast<double>(x.rows) * out.mean[j] * out.mean[j];
    out.floors[j] = kNoiseFloor * (out.squares[j] + offset);
  }
  out.noise = sum(out.floors);
  return out;
}

}  // namespace overtone
