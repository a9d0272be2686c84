#include "engine/projection_chains.h"

#include <cmath>

#include "backend/cpu/kernels.h"
#include "core/memory_budget.h"
#include "core/parallel.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/linalg.h"
#include "engine/rows.h"

namespace overtone {
namespace {

/// Below this share of its own sum of squares, X'X no longer resolves a column's remainder.
constexpr double kLeastRemainder = 1e-14;
/// The same for a remainder that is computed from the rows, about zero.
constexpr double kRemains = 1e4 * kNoiseFloor;

/// Pivoted Cholesky factorisation, whose first pivot is given. `factor` is room to work in.
Indices pivots(const cpu::Kernels& simd, MatrixView gram, Span diagonal, Index pick,
               Matrix& factor) {
  const Index p = gram.cols;
  const int padded = static_cast<int>(factor.cols());
  Vector left(diagonal.begin(), diagonal.end());
  Vector overlaps(factor.rows());
  Indices chain{pick};
  for (int k = 0; k + 1 < factor.rows() && left[pick] > 0; ++k) {
    double* row = factor[k];
    std::copy_n(gram[pick], p, row);
    for (Index i = 0; i < k; ++i) overlaps[i] = factor[i][pick];
    simd.take_out(padded, k, factor[0], padded, overlaps.data(), row);
    simd.shift_and_scale(p, row, 0, 1 / std::sqrt(left[pick]), row);
    left[pick] = 0;
    double longest = 0;
    for (Index j = 0; j < p; ++j) {
      left[j] -= row[j] * row[j];
      if (left[j] > longest && left[j] > kLeastRemainder * diagonal[j]) longest = left[pick = j];
    }
    if (longest == 0) break;
    chain.push_back(pick);
  }
  return chain;
}

/// One split's columns, each in a row: the training samples, and then the tested ones. Both parts
/// are centred by the training mean, and padded.
struct SplitColumns {
  SplitColumns(MatrixView values, const Indices& train, const Indices& test)
      : trained(round_up(std::ssize(train), 8)),
        columns(values.cols, trained + round_up(std::ssize(test), 8)) {
    const Vector means = column_means(take_rows(values, train));
    sizes.assign(values.cols, 0.0);
    for (Index place = 0; const Index row : train) {
      for (Index j = 0; j < values.cols; ++j) {
        columns[j][place] = values[row][j] - means[j];
        sizes[j] += values[row][j] * values[row][j];
      }
      ++place;
    }
    for (Index place = trained; const Index row : test) {
      for (Index j = 0; j < values.cols; ++j) columns[j][place] = values[row][j] - means[j];
      ++place;
    }
  }

  Index trained;
  Matrix columns;
  /// Training sums of squares about zero.
  Vector sizes;
};

/// Gram-Schmidt, twice over, on the training samples. The tested ones are carried along, and so end
/// up holding their residuals. Adds each prefix's squared errors to `squares`.
void test_prefixes(const cpu::Kernels& simd, const SplitColumns& x, Matrix residuals,
                   const Indices& chain, Matrix& basis, double* squares) {
  const int trained = static_cast<int>(x.trained);
  const int length = static_cast<int>(basis.cols());
  Vector overlaps(basis.rows() + 8);
  for (int k = 0, rank = 0; k < basis.rows(); ++k) {
    if (k < std::ssize(chain)) {
      double* own = basis[rank];
      std::copy_n(x.columns[chain[k]], length, own);
      for (int pass = 0; pass < 2; ++pass) {
        simd.dots(trained, rank, basis[0], length, own, overlaps.data());
        simd.take_out(length, rank, basis[0], length, overlaps.data(), own);
      }
      if (const double size = simd.dot(trained, own, own); size > kRemains * x.sizes[chain[k]]) {
        simd.shift_and_scale(length, own, 0, 1 / std::sqrt(size), own);
        for (Index r = 0; r < residuals.rows(); ++r)
          simd.add(length, -simd.dot(trained, own, residuals[r]), own, residuals[r]);
        ++rank;
      }
    }
    for (Index r = 0; r < residuals.rows(); ++r)
      squares[k] += simd.dot(length - trained, residuals[r] + trained, residuals[r] + trained);
  }
}

}  // namespace

std::vector<Indices> projection_chains(const Context& context, MatrixView x, const Indices& starts,
                                       Index length) {
  require_memory(2 * real(x.cols) * real(x.cols), "the cross-products of the channels");
  const Matrix gram =
      cross_products(context, centred(context, x, column_means(x)), Transpose::kYes);
  Vector diagonal(x.cols);
  for (Index j = 0; j < x.cols; ++j) diagonal[j] = gram[j][j];
  std::vector<Indices> chains(starts.size());
  parallel_ranges(context, std::ssize(starts), 8, [&](Index first, Index last) {
    Matrix factor(length, round_up(x.cols, 8));
    for (Index i = first; i < last; ++i)
      chains[i] = pivots(cpu::kernels(context), gram, diagonal, starts[i], factor);
  });
  return chains;
}

Indices covariance_chain(const Context& context, MatrixView x, MatrixView y, Index length) {
  const VectorOps ops(context);
  const Indices rows = index_range(0, x.rows);
  SplitColumns left(x, rows, {});
  Matrix responses = SplitColumns(y, rows, {}).columns;
  Vector unit(left.trained, 0.0);
  Indices chain;
  while (std::ssize(chain) < length) {
    const Matrix covariances = map_rows(context, x.cols, 1, 3 * x.rows, [&](Index j, double* out) {
      const Span own = left.columns.row(j);
      ops.add(-ops.dot(own, unit), unit, left.columns[j]);
      *out = -1;
      if (ops.dot(own, own) <= kRemains * left.sizes[j]) return;
      *out = 0;
      for (Index r = 0; r < y.cols; ++r) *out = std::hypot(*out, ops.dot(own, responses.row(r)));
    });
    const Index pick = argmax({covariances.data(), static_cast<std::size_t>(x.cols)});
    if (covariances[pick][0] < 0) return chain.empty() ? Indices{0} : chain;
    chain.push_back(pick);
    const Span own = left.columns.row(pick);
    ops.shift_and_scale(own, 0, 1 / std::sqrt(ops.dot(own, own)), unit.data());
    for (Index r = 0; r < y.cols; ++r)
      ops.add(-ops.dot(unit, responses.row(r)), unit, responses[r]);
  }
  return chain;
}

Matrix least_squares_prefixes(const Context& context, MatrixView x, MatrixView y,
                              const FoldPlan& plan, std::span<const Indices> chains, Index length,
                              Progress progress) {
  Matrix errors(std::ssize(chains), length);
  for (Index s = 0; s < plan.size(); ++s) {
    const SplitColumns columns(x, plan.train_rows(s), plan.test_rows(s));
    const SplitColumns responses(y, plan.train_rows(s), plan.test_rows(s));
    parallel_ranges(context, errors.rows(), 8, [&](Index first, Index last) {
      Matrix basis = Matrix::unset(length, columns.columns.cols());
      for (Index i = first; i < last; ++i)
        test_prefixes(cpu::kernels(context), columns, responses.columns, chains[i], basis,
                      errors[i]);
    });
    progress.report(context, real(s + 1) / real(plan.size()));
  }
  for (double& error : std::span(errors.data(), errors.size()))
    error = std::sqrt(error / real(y.size()));
  return errors;
}

}  // namespace overtone
