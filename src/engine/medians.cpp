#include "engine/medians.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/kernels.h"
#include "core/parallel.h"
#include "core/statistics.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"

namespace overtone {

Vector column_medians(const Context& context, MatrixView x) {
  Vector out(x.cols);
  parallel_ranges(context, x.cols, 16, [&](Index first, Index last) {
    Matrix columns = transposed(x.column_range(first, last - first));
    for (Index j = first; j < last; ++j)
      out[j] = quantile_in_place({columns[j - first], static_cast<std::size_t>(x.rows)}, 0.5);
  });
  return out;
}

Vector spatial_median(const Context& context, MatrixView x) {
  constexpr int kMostSteps = 500;
  constexpr double kSettled = 1e-7;
  if (x.cols == 1) return column_medians(context, x);
  const cpu::Kernels& simd = cpu::kernels(context);
  Vector centre = column_means(x);
  Vector pulls(x.rows);
  for (int step = 0; step < kMostSteps; ++step) {
    context.checkpoint();
    parallel_ranges(context, x.rows, row_grain(x.cols), [&](Index first, Index last) {
      simd.squared_distances(x.cols, centre.data(), x[first], x.stride, last - first,
                             &pulls[first]);
    });
    // A row at the centre does not pull, but holds it with a strength of one.
    const auto holding = static_cast<double>(std::ranges::count(pulls, 0.0));
    for (double& pull : pulls) pull = pull > 0 ? 1 / std::sqrt(pull) : 0;
    const double total = sum(pulls);
    if (total == 0) break;
    Vector move = transposed_times(context, x, pulls);
    simd.add(x.cols, -total, centre.data(), move.data());
    const double force = length_of(move);
    if (force <= holding + kSettled * static_cast<double>(x.rows)) break;
    simd.add(x.cols, (1 - holding / force) / total, move.data(), centre.data());
  }
  return centre;
}

}  // namespace overtone
