#include "backend/cpu/kernels.h"
#include "core/parallel.h"
#include "core/random.h"
#include "core/real.h"
#include "core/statistics.h"
#include "core/units.h"
#include "engine/held_points.h"
#include "overtone/folds.h"

namespace overtone {
namespace {

constexpr Index kMostCells = 24;
/// Rows that share a pass over the data.
constexpr Index kRemoteBlock = 16;

/// Calls use(i, squares) with the squared distances from each row of x to those of `few`.
template <class Use>
void compare_with(const Context& context, MatrixView x, MatrixView few, Use use) {
  const cpu::Kernels& simd = cpu::kernels(context);
  parallel_ranges(context, x.rows, row_grain(few.size() / 4), [&](Index first, Index last) {
    Vector squares(few.rows);
    for (Index i = first; i < last; ++i) {
      simd.squared_distances(x.cols, x[i], few.data, few.stride, few.rows, squares.data());
      use(i, squares);
    }
  });
}

/// Upper bounds on each row's sum of distances. The mean distance to the rows of a cell is at most
/// their root mean square distance, which the cell's centre and spread give.
Vector bound_sums(const Context& context, MatrixView x) {
  Random random(0, 0);
  Indices seeds(std::min(kMostCells, 1 + x.rows / 128));
  for (Index& seed : seeds) seed = random.below(x.rows);
  Indices nearest(x.rows);
  compare_with(context, x, take_rows(x, seeds),
               [&](Index i, Span squares) { nearest[i] = argmin(squares); });
  const Units cells(dense_codes(nearest), "cell(s)");
  const Matrix centres = cells.means(x);

  Matrix squares = Matrix::unset(x.rows, cells.count());
  compare_with(context, x, centres, [&](Index i, Span own) { std::ranges::copy(own, squares[i]); });
  Vector spreads(cells.count());
  for (Index i = 0; i < x.rows; ++i) spreads[cells.of_row[i]] += squares[i][cells.of_row[i]];
  // A centre is off by rounding, in proportion to its length.
  double margin = 0;
  for (Index c = 0; c < cells.count(); ++c) {
    const double size = real(cells.sizes[c]);
    const double length = std::sqrt(cpu::kernels(context).dot(x.cols, centres[c], centres[c]));
    margin += size * (size + 2) * 0x1p-51 * length;
    spreads[c] /= size;
  }
  Vector sums(x.rows, margin);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index c = 0; c < cells.count(); ++c) {
      sums[i] += real(cells.sizes[c]) * std::sqrt(squares[i][c] + spreads[c]);
    }
  }
  return sums;
}

Vector bound_joint_sums(const Context& context, MatrixView x, const Responses& responses) {
  Vector sums = bound_sums(context, x);
  const MatrixView y = responses.y;
  if (y.empty()) return sums;
  Vector y_sums(y.rows);
  if (responses.labels) {
    Vector sizes(y.rows);
    for (Index i = 0; i < y.rows; ++i) ++sizes[static_cast<Index>(y[i][0])];
    for (Index i = 0; i < y.rows; ++i)
      y_sums[i] = real(y.rows) - sizes[static_cast<Index>(y[i][0])];
  } else {
    y_sums = bound_sums(context, y);
  }
  for (Index i = 0; i < x.rows; ++i) {
    sums[i] = sums[i] / responses.x_reach + y_sums[i] / responses.y_reach;
  }
  return sums;
}

}  // namespace

Indices remotest_rows(const Context& context, const HeldPoints& points, Index count) {
  const MatrixView x = points.x();
  const Responses& responses = points.responses();
  Vector bounds = bound_joint_sums(context, x, responses);
  for (double& bound : bounds) bound *= -(1 + 1e-6);
  const Indices order = ascending_order(bounds);

  // Negated sums, so that the most remote come first and ties go to the lowest row.
  std::vector<std::pair<double, Index>> best;
  Matrix distances = Matrix::unset(x.rows, kRemoteBlock);
  for (Index first = 0; first < x.rows; first += kRemoteBlock) {
    const auto rows = std::span(order).subspan(first, std::min(kRemoteBlock, x.rows - first));
    // A sum of zero means that all the rows are the same.
    if (std::ssize(best) == count &&
        (best.back().first == 0 || best.back() < std::pair(bounds[rows[0]], rows[0]))) {
      break;
    }
    compare_with(context, x, take_rows(x, rows), [&](Index i, Span squares) {
      for (std::size_t j = 0; j < rows.size(); ++j) {
        distances[i][j] = std::sqrt(squares[j]) / responses.x_reach + responses.gap(i, rows[j]);
      }
    });
    Vector sums(rows.size());
    for (Index i = 0; i < x.rows; ++i) {
      for (std::size_t j = 0; j < rows.size(); ++j) sums[j] += distances[i][j];
    }
    for (std::size_t j = 0; j < rows.size(); ++j) best.emplace_back(-sums[j], rows[j]);
    std::ranges::sort(best);
    best.resize(std::min(count, std::ssize(best)));
  }
  Indices rows;
  for (const auto& entry : best) rows.push_back(entry.second);
  return rows;
}

}  // namespace overtone
