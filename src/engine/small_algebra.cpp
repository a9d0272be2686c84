#include "engine/small_algebra.h"

#include <algorithm>
#include <cmath>

#include "backend/cpu/blas.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"

namespace overtone {

Matrix small_product(MatrixView a, MatrixView b, Transpose a_op, Transpose b_op) {
  Matrix out(a_op == Transpose::kYes ? a.cols : a.rows, b_op == Transpose::kYes ? b.rows : b.cols);
  if (!a.empty() && !b.empty()) cpu::gemm(a, a_op, b, b_op, 0, out.data(), out.cols());
  return out;
}

EigenPairs small_eigen(MatrixView a) { return cpu::lapack_eigen(a); }

Svd small_svd(MatrixView a) { return cpu::lapack_svd(a); }

Matrix pseudo_inverse(MatrixView a, double cut) {
  if (a.empty()) return {a.cols, a.rows};
  Svd parts = small_svd(a);
  for (Index k = 0; k < parts.right.rows(); ++k) {
    const bool kept = parts.values[k] > std::max(cut * parts.values[0], 1e-300);
    for (Index j = 0; j < a.cols; ++j)
      parts.right[k][j] = kept ? parts.right[k][j] / parts.values[k] : 0;
  }
  return small_product(parts.right, parts.left, Transpose::kYes, Transpose::kYes);
}

Vector leading_right_vector(MatrixView a) {
  if (a.rows == 1) return unit(copy_of(a.row(0)));
  const Svd parts = small_svd(a);
  return parts.values[0] > 0 ? copy_of(parts.right.row(0)) : Vector(a.cols, 0.0);
}

std::optional<Matrix> small_cholesky(Matrix a) {
  if (!a.empty() && cpu::potrf(a.rows(), a.data(), a.cols()) != 0) return std::nullopt;
  for (Index i = 0; i < a.rows(); ++i) {
    if (!std::isfinite(a[i][i])) return std::nullopt;
    std::fill(a[i] + i + 1, a[i] + a.cols(), 0.0);
  }
  return a;
}

Vector solve_lower(const Context& context, MatrixView lower, Vector b) {
  const VectorOps ops(context);
  for (Index i = 0; i < lower.rows; ++i) {
    b[i] = (b[i] - ops.dot(lower.row(i).first(i), Span(b).first(i))) / lower[i][i];
  }
  return b;
}

Vector solve_factored(const Context& context, MatrixView lower, Vector b) {
  const VectorOps ops(context);
  b = solve_lower(context, lower, std::move(b));
  for (Index i = lower.rows - 1; i >= 0; --i) {
    b[i] /= lower[i][i];
    ops.add(-b[i], lower.row(i).first(i), b.data());
  }
  return b;
}

}  // namespace overtone
