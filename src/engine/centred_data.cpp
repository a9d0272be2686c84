#include "engine/centred_data.h"

#include <algorithm>
#include <cmath>

#include "backend/row_sums.h"
#include "core/checks.h"
#include "core/memory_budget.h"
#include "core/parallel.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/column_spread.h"
#include "engine/rows.h"

namespace overtone {
namespace {

/// The total of what add(i, sums) adds for each row.
template <class Add>
Vector sum_over_rows(const Context& context, Index rows, Index width, Add add) {
  const Index chunk = std::max(row_grain(width), ceil_div(rows, 64));
  Matrix parts(ceil_div(rows, chunk), width);
  parallel_ranges(context, rows, chunk, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) add(i, parts[first / chunk]);
  });
  return weighted_rows(Vector(parts.rows(), 1.0), parts);
}

}  // namespace

double CentredTable::noise() const {
  double total = 0;
  for (Index j = 0; j < values.cols(); ++j) total += magnitude(j);
  return std::max(kNoiseFloor * total, 1e-300);
}

CentredTable centre_table(const Context& context, MatrixView table, Span weights, Scaling scaling) {
  const Index n = table.rows;
  const Index p = table.cols;
  require_memory(2 * real(table.size()), "the data and a centred copy");
  CentredTable out{.values = Matrix::unset(n, p), .scale = Vector(p, 1.0)};
  out.weight = weights.empty() ? real(n) : sum(weights);
  out.rows = n - std::ranges::count(weights, 0.0);
  out.freedom = degrees_of_freedom(out.weight, real(out.rows));
  if (p == 0) return out;

  const double* anchor = table[weights.empty() ? 0 : argmax(weights)];
  out.mean = sum_over_rows(context, n, p, [&](Index i, double* __restrict sums) {
    const double share = (weights.empty() ? 1 : weights[i]) / out.weight;
    const double* row = table[i];
    for (Index j = 0; j < p; ++j) sums[j] += share * (row[j] - anchor[j]);
  });
  for (Index j = 0; j < p; ++j) out.mean[j] += anchor[j];
  out.squares = sum_over_rows(context, n, p, [&](Index i, double* __restrict sums) {
    const double root = weights.empty() ? 1 : std::sqrt(weights[i]);
    const double* row = table[i];
    const double* mean = out.mean.data();
    double* __restrict own = out.values[i];
    for (Index j = 0; j < p; ++j) {
      own[j] = root * (row[j] - mean[j]);
      sums[j] += own[j] * own[j];
    }
  });

  if (scaling == Scaling::kNone) return out;
  for (Index j = 0; j < p; ++j) {
    const bool varies = out.squares[j] > std::max(kNoiseFloor * out.magnitude(j), 1e-300);
    const double factor = scaling == Scaling::kAutoscale ? out.freedom / out.squares[j] : 1;
    out.scale[j] = varies ? std::sqrt(factor) : 0;
  }
  parallel_ranges(context, n, row_grain(p), [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      std::transform(out.scale.begin(), out.scale.end(), out.values[i], out.values[i],
                     std::multiplies());
    }
  });
  return out;
}

CentredTable centred_as_given(Matrix values, Vector mean, double weight, double freedom) {
  const Index p = values.cols();
  Vector squares(p, 0.0);
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < p; ++j) squares[j] += values[i][j] * values[i][j];
  }
  // They have not lost a degree of freedom to centring among themselves.
  const Index rows = values.rows() + 1;
  return {std::move(values),
          std::move(mean),
          std::move(squares),
          Vector(p, 1.0),
          weight,
          freedom,
          rows};
}

CentredData centre_data(const Context& context, MatrixView x, MatrixView y, Span weights,
                        bool autoscale) {
  CentredTable spectra =
      centre_table(context, x, weights, autoscale ? Scaling::kAutoscale : Scaling::kNone);
  // The sums show a value that cannot be used, unless its row has little weight.
  const auto usable = [](double value) { return std::abs(value) < kLargestValue / 2; };
  if (!weights.empty() || !std::ranges::all_of(spectra.mean, usable) ||
      !std::ranges::all_of(spectra.squares, usable)) {
    check_finite(context, x, "X");
  }
  check_not_tiny(spectra.mean, spectra.squares);
  y.rows = x.rows;
  return {
      std::move(spectra),
      centre_table(context, y, weights, autoscale ? Scaling::kAutoscale : Scaling::kDropConstants)};
}

}  // namespace overtone
