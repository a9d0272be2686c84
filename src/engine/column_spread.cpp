#include "engine/column_spread.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/projection_kernels.h"
#include "core/checks.h"
#include "core/parallel.h"
#include "core/statistics.h"
#include "engine/rows.h"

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

ColumnSpread column_spread(const Context& context, MatrixView x, Scan scan) {
  const auto& simd = cpu::table_for<cpu::ProjectionKernels>(context);
  const Index grain = std::max({ceil_div(x.rows, 32), 4 * row_grain(x.cols), Index{32}});
  Matrix parts(ceil_div(x.rows, grain), 2 * x.cols);
  parallel_ranges(context, x.rows, grain, [&](Index first, Index last) {
    double* own = parts[first / grain];
    simd.add_moments({x[first], x.stride, last - first, 0}, x.cols, x[0], own, own + x.cols);
  });
  const VectorOps ops(context);
  for (Index part = 1; part < parts.rows(); ++part) ops.add(1, parts.row(part), parts[0]);

  const auto n = static_cast<double>(x.rows);
  ColumnSpread out{x.rows, Vector(x.cols), Vector(x.cols), Vector(x.cols)};
  for (Index j = 0; j < x.cols; ++j) {
    const double shift = parts[0][j] / n;
    out.mean[j] = x[0][j] + shift;
    out.squares[j] = std::max(parts[0][x.cols + j] - n * shift * shift, 0.0);
    out.floors[j] = kNoiseFloor * (out.squares[j] + n * out.mean[j] * out.mean[j]);
  }
  out.noise = sum(out.floors);
  // A value that is missing or too large shows in the sum of all squares.
  const bool usable = out.noise < kNoiseFloor * kLargestValue * kLargestValue / 2;
  if (scan == Scan::kYes && !usable) check_finite(context, x, "X");
  return out;
}

}  // namespace overtone
