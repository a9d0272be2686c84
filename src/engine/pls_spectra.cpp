#include "engine/pls_spectra.h"

#include <algorithm>
#include <tuple>

#include "core/parallel.h"
#include "engine/pending_spectra.h"
#include "offload/residency.h"

namespace overtone {
namespace {

constexpr Index kCentralRows = 128;

/// The weighted mean of some rows. Any point well inside the data will do as an origin. One wild
/// value would draw it away from the rest, so without weights each column's extremes are left out.
Vector central_point(MatrixView values, Span weights) {
  Indices rows = index_range(0, values.rows);
  if (!weights.empty()) std::erase_if(rows, [&](Index i) { return weights[i] == 0; });
  const Index step = ceil_div(std::ssize(rows), kCentralRows);
  const bool trims = weights.empty() && values.rows > 2;
  Vector low(values.cols);
  Vector high(values.cols);
  for (Index j = 0; trims && j < values.cols; ++j)
    std::tie(low[j], high[j]) = std::minmax(values[0][j], values[step][j]);

  Vector point(values.cols, 0.0);
  double total = 0;
  for (Index k = trims ? 2 * step : 0; k < std::ssize(rows); k += step) {
    const double weight = weights.empty() ? 1 : weights[rows[k]];
    const double* row = values[rows[k]];
    total += weight;
    const double share = weight / total;
    for (Index j = 0; j < values.cols; ++j) {
      const double value = row[j];
      const double least = low[j];
      const double most = high[j];
      const double inner = std::min(std::max(value, least), most);
      point[j] += share * ((trims ? inner : value) - point[j]);
      low[j] = std::min(least, value);
      high[j] = std::max(most, value);
    }
  }
  return point;
}

}  // namespace

void pose_on_host(const Context& context, PlsProblem& problem) {
  if (problem.pending != nullptr) {
    // The GPU may be one that has just failed.
    problem.pending->on_cpu(context);
    problem.x = problem.pending->checked_on_host(context);
  }
  problem.pending = nullptr;
  problem.source = {};
  problem.origin = central_point(problem.x, problem.sample_weight);
  problem.y_origin = central_point(problem.y, problem.sample_weight);
}

void pose_on(const Context& context, Backend& backend, PlsProblem& problem) {
  RowKernels* kernels = backend.row_kernels();
  if (problem.pending == nullptr || kernels == nullptr) return pose_on_host(context, problem);
  const Index step = ceil_div(problem.x.rows, kCentralRows);
  Vector weights;
  for (Index i = 0; i < std::ssize(problem.sample_weight); i += step)
    weights.push_back(problem.sample_weight[i]);
  if (!weights.empty() && std::ranges::max(weights) == 0) return pose_on_host(context, problem);

  problem.source = problem.pending->on_gpu(context);
  const RowSource rows = problem.source.every(step);
  Matrix sample = Matrix::unset(rows.values.rows, problem.x.cols);
  kernels->write_rows(context, rows, array_of(sample));
  problem.origin = central_point(sample, weights);
  problem.y_origin = central_point(problem.y, problem.sample_weight);
}

}  // namespace overtone
