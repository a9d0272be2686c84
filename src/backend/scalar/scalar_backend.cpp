// The reference: textbook algorithms in plain loops, on one thread.

#include "backend/factor_layout.h"
#include "backend/scalar/band_math.h"
#include "backend/scalar/blas.h"
#include "backend/scalar/nipals.h"
#include "backend/scalar/plain_kernel.h"
#include "backend/scalar/plain_points.h"
#include "backend/scalar/plain_vectors.h"
#include "backend/small_eigen.h"
#include "core/statistics.h"

namespace overtone {
namespace scalar {
namespace {

Matrix identity(Index rows, Index cols) {
  Matrix out(rows, cols);
  for (Index i = 0; i < std::min(rows, cols); ++i) out[i][i] = 1;
  return out;
}

void reflect(Span unit, Matrix& columns) {
  for (Index j = 0; j < columns.rows(); ++j) add(-2 * dot(unit, columns.row(j)), unit, columns[j]);
}

/// Rotates pairs of rows until all are orthogonal (Hestenes 1958), and `companion` along with them.
void orthogonalise_rows(const Context& context, Matrix& a, Matrix& companion) {
  bool moved = true;
  for (int sweep = 0; moved && sweep < 60; ++sweep) {
    moved = false;
    for (Index i = 0; i < a.rows(); ++i) {
      context.checkpoint();
      for (Index j = i + 1; j < a.rows(); ++j) {
        const double first = dot(a.row(i), a.row(i));
        const double second = dot(a.row(j), a.row(j));
        const double overlap = dot(a.row(i), a.row(j));
        if (!(std::abs(overlap) > 16 * kRoundoff * std::sqrt(first) * std::sqrt(second))) continue;
        const double t = jacobi_tangent(first, second, overlap);
        const double c = 1 / std::sqrt(1 + t * t);
        rotate_pair(a.cols(), 1, a[i], a[j], c, c * t);
        rotate_pair(companion.cols(), 1, companion[i], companion[j], c, c * t);
        moved = true;
      }
    }
  }
}

class ScalarBackend final : public Backend {
 public:
  std::string name(const Context& /*context*/) const override { return "plain loops"; }

  std::vector<BandTotal> band_math(const Context& context, const BandCall& call) override {
    return plain_band_math(context, call);
  }
  BlasResult blas(const Context& context, const BlasCall& call) override {
    return plain_blas(context, call);
  }

  Matrix product(const Context& context, MatrixView a, Transpose a_op, MatrixView b,
                 Transpose b_op) override {
    const Matrix rows = a_op == Transpose::kYes ? transposed(a) : Matrix(a);
    const Matrix columns = b_op == Transpose::kYes ? Matrix(b) : transposed(b);
    Matrix out(rows.rows(), columns.rows());
    for (Index i = 0; i < out.rows(); ++i) {
      context.checkpoint();
      for (Index j = 0; j < out.cols(); ++j) out[i][j] = dot(rows.row(i), columns.row(j));
    }
    return out;
  }

  Matrix cross_products(const Context& context, MatrixView a, Transpose op) override {
    return product(context, a, op, a, op == Transpose::kYes ? Transpose::kNo : Transpose::kYes);
  }

  Matrix squared_distances(const Context& context, MatrixView a, MatrixView b) override {
    Matrix out(a.rows, b.rows);
    for (Index i = 0; i < a.rows; ++i) {
      context.checkpoint();
      for (Index j = 0; j < b.rows; ++j) {
        for (Index k = 0; k < a.cols; ++k) out[i][j] += (a[i][k] - b[j][k]) * (a[i][k] - b[j][k]);
      }
    }
    return out;
  }

  EigenPairs symmetric_eigen(const Context& /*context*/, MatrixView a) override {
    Matrix work(a);
    Matrix vectors(a.rows, a.rows);
    jacobi_eigen(a.rows, work.data(), vectors.data());
    Vector values;
    for (Index i = 0; i < a.rows; ++i) values.push_back(work[i][i]);
    const Indices order = ascending_order(values);
    std::ranges::sort(values);
    return descending(std::move(values), take_rows(vectors, order));
  }

  Svd svd(const Context& context, MatrixView a) override {
    if (a.rows < a.cols) {
      Svd flipped = svd(context, transposed(a));
      return {transposed(flipped.right), std::move(flipped.values), transposed(flipped.left)};
    }
    Matrix columns = transposed(a);
    Matrix right = identity(a.cols, a.cols);
    orthogonalise_rows(context, columns, right);
    Vector lengths;
    for (Index j = 0; j < a.cols; ++j) lengths.push_back(-dot(columns.row(j), columns.row(j)));
    const Indices order = ascending_order(lengths);

    // QR normalises the columns, and supplies directions for those that vanished.
    Qr factors = qr(context, transposed(take_rows(columns, order)));
    Svd out{std::move(factors.q), {}, take_rows(right, order)};
    for (Index j = 0; j < a.cols; ++j) {
      out.values.push_back(std::sqrt(-lengths[order[j]]));
      for (Index k = 0; factors.r[j][j] < 0 && k < a.cols; ++k) out.right[j][k] *= -1;
    }
    return out;
  }

  // Householder reflections.
  Qr qr(const Context& context, MatrixView a) override {
    Matrix columns = transposed(a);
    std::vector<Vector> units;
    for (Index j = 0; j < a.cols; ++j) {
      context.checkpoint();
      Vector unit(a.rows, 0.0);
      std::copy(columns[j] + j, columns[j] + a.rows, unit.begin() + j);
      unit[j] += std::copysign(std::sqrt(dot(unit, unit)), unit[j]);
      normalise(unit);
      reflect(unit, columns);
      units.push_back(std::move(unit));
    }
    Matrix q = identity(a.cols, a.rows);
    for (Index j = a.cols - 1; j >= 0; --j) reflect(units[j], q);
    return {transposed(q), transposed(lower_triangle(columns))};
  }

  Matrix cholesky(const Context& /*context*/, MatrixView a) override {
    Matrix lower(a.rows, a.rows);
    for (Index i = 0; i < a.rows; ++i) {
      for (Index j = 0; j <= i; ++j) {
        const double rest = a[i][j] - dot(lower.row(i).first(j), lower.row(j));
        if (j == i && !(rest > 0)) check_positive_definite(i + 1);
        lower[i][j] = j == i ? std::sqrt(rest) : rest / lower[j][j];
      }
    }
    return lower;
  }

  Matrix solve_triangular(const Context& /*context*/, MatrixView lower, Transpose op,
                          MatrixView b) override {
    const bool flipped = op == Transpose::kYes;
    Matrix x(b);
    for (Index step = 0; step < b.rows; ++step) {
      const Index i = flipped ? b.rows - 1 - step : step;
      for (Index j = flipped ? i + 1 : 0; j < (flipped ? b.rows : i); ++j) {
        add(flipped ? -lower[j][i] : -lower[i][j], x.row(j), x[i]);
      }
      for (Index k = 0; k < b.cols; ++k) x[i][k] /= lower[i][i];
    }
    return x;
  }

  Matrix inverse_from_cholesky(const Context& context, MatrixView lower) override {
    const Matrix unit = identity(lower.rows, lower.rows);
    return cross_products(context, solve_triangular(context, lower, Transpose::kNo, unit),
                          Transpose::kYes);
  }

  std::unique_ptr<PlsWorkspace> prepare(const PlsProblem& problem) override {
    return nipals_workspace(problem);
  }
  std::unique_ptr<PointSet> hold(const Context& context, MatrixView x,
                                 const Outline& /*outline*/) override {
    return std::make_unique<PlainPoints>(context, x);
  }
  std::unique_ptr<KernelMatrix> kernel_matrix(const Context& context, MatrixView x,
                                              const KernelFunction& kernel) override {
    return std::make_unique<PlainKernel>(context, x, kernel);
  }
};

}  // namespace
}  // namespace scalar

Backend& scalar_backend() {
  static scalar::ScalarBackend backend;
  return backend;
}

}  // namespace overtone
