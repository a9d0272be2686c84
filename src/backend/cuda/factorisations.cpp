#include "backend/cuda/factorisations.h"

#include <cmath>
#include <limits>

#include "backend/cuda/libraries.h"
#include "backend/cuda/transfer.h"
#include "backend/factor_layout.h"

namespace overtone::cuda {
namespace {

/// A matrix that the libraries overwrite. They see its transpose: m x n, column-major.
struct Operand {
  Operand(Queue& queue, MatrixView a) : m(static_cast<int>(a.cols)), n(static_cast<int>(a.rows)) {
    if (a.size() > std::numeric_limits<int>::max()) {
      throw DeviceError(
          text("a ", a.rows, " x ", a.cols, " matrix is more than cuSOLVER can index"));
    }
    values = upload_matrix(queue, a, a.cols);
  }

  double* data() const { return values.data(); }
  Matrix fetch(Queue& queue) const { return download_matrix(queue, values, n, m); }

  int m;
  int n;
  Buffer<double> values;
};

/// cuSOLVER does not promise to notice these, or even to stop.
void require_finite(MatrixView a) {
  for (Index i = 0; i < a.rows; ++i) {
    require(std::ranges::all_of(a.row(i), [](double value) { return std::isfinite(value); }),
            "cannot factorise a matrix that holds NaN or infinity");
  }
}

/// Calls ask(solver, size) for the room that a routine needs, then run(solver, work, size, status).
/// Returns the status.
template <class Ask, class Run>
int with_workspace(Queue& queue, Ask ask, Run run) {
  const LibraryCalls solver(Library::kSolver, queue);
  int size = 0;
  ask(solver, &size);
  const Buffer<double> work(queue, size + 1);
  const Buffer<int> status(queue, 1);
  status.fill_bytes(0);
  run(solver, work.data(), size, status.data());
  queue.launched(0);
  return download(queue, status)[0];
}

// The transpose's left vectors are our right ones, already in rows.
Svd wide_svd(Queue& queue, MatrixView wide) {
  const Operand a(queue, wide);
  const Buffer<double> values(queue, wide.rows);
  const Buffer<double> left(queue, wide.rows * wide.rows);
  const Buffer<double> right(queue, wide.size());
  constexpr signed char kThin = 'S';
  const int status = with_workspace(
      queue,
      [&](auto& solver, int* size) { solver.call("cusolverDnDgesvd_bufferSize", a.m, a.n, size); },
      [&](auto& solver, double* work, int size, int* info) {
        solver.call("cusolverDnDgesvd", kThin, kThin, a.m, a.n, a.data(), a.m, values.data(),
                    right.data(), a.m, left.data(), a.n, work, size, static_cast<double*>(nullptr),
                    info);
      });
  check_converged(status, "the singular value decomposition");
  return {download_matrix(queue, left, a.n, a.n), download(queue, values),
          download_matrix(queue, right, a.n, a.m)};
}

}  // namespace

EigenPairs solver_eigen(Queue& queue, MatrixView a) {
  require_finite(a);
  const Operand v(queue, a);
  const Buffer<double> values(queue, a.rows);
  const auto syevd = [&](auto& solver, const char* routine, auto... rest) {
    solver.call(routine, kWithVectors, kUpperTriangle, v.n, v.data(), v.n, values.data(), rest...);
  };
  const int status = with_workspace(
      queue, [&](auto& solver, int* size) { syevd(solver, "cusolverDnDsyevd_bufferSize", size); },
      [&](auto& solver, auto... work) { syevd(solver, "cusolverDnDsyevd", work...); });
  check_converged(status, "the eigenvalue solver");
  return descending(download(queue, values), v.fetch(queue));
}

// cuSOLVER takes only matrices that are tall as it sees them.
Svd solver_svd(Queue& queue, MatrixView a) {
  require_finite(a);
  if (a.rows <= a.cols) return wide_svd(queue, a);
  Svd flipped = wide_svd(queue, transposed(a));
  return {transposed(flipped.right), std::move(flipped.values), transposed(flipped.left)};
}

Qr solver_qr(Queue& queue, MatrixView a) {
  const Operand q(queue, transposed(a));
  const Buffer<double> reflectors(queue, a.cols);
  const auto geqrf = [&](auto& solver, const char* routine, auto... rest) {
    solver.call(routine, q.m, q.n, q.data(), q.m, rest...);
  };
  int status = with_workspace(
      queue, [&](auto& solver, int* size) { geqrf(solver, "cusolverDnDgeqrf_bufferSize", size); },
      [&](auto& solver, auto... work) {
        geqrf(solver, "cusolverDnDgeqrf", reflectors.data(), work...);
      });
  check_converged(status, "the QR factorisation");
  Matrix r = transposed(lower_triangle(q.fetch(queue)));

  const auto orgqr = [&](auto& solver, const char* routine, auto... rest) {
    solver.call(routine, q.m, q.n, q.n, q.data(), q.m, reflectors.data(), rest...);
  };
  status = with_workspace(
      queue, [&](auto& solver, int* size) { orgqr(solver, "cusolverDnDorgqr_bufferSize", size); },
      [&](auto& solver, auto... work) { orgqr(solver, "cusolverDnDorgqr", work...); });
  check_converged(status, "the QR factorisation");
  return {transposed(q.fetch(queue)), std::move(r)};
}

Matrix solver_cholesky(Queue& queue, MatrixView a) {
  const Operand factor(queue, a);
  const auto potrf = [&](auto& solver, const char* routine, auto... rest) {
    solver.call(routine, kUpperTriangle, factor.n, factor.data(), factor.n, rest...);
  };
  check_positive_definite(with_workspace(
      queue, [&](auto& solver, int* size) { potrf(solver, "cusolverDnDpotrf_bufferSize", size); },
      [&](auto& solver, auto... work) { potrf(solver, "cusolverDnDpotrf", work...); }));
  return lower_triangle(factor.fetch(queue));
}

// Transposed, op(L) x = b is x' op(L') = b', and L' is upper triangular.
Matrix blas_solve_triangular(Queue& queue, MatrixView lower, Transpose op, MatrixView b) {
  const Operand factor(queue, lower);
  const Operand x(queue, b);
  const double one = 1;
  const LibraryCalls blas(Library::kBlas, queue);
  blas.call("cublasDtrsm_v2", kRightSide, kUpperTriangle, op == Transpose::kYes ? 1 : 0,
            kNonUnitDiagonal, x.m, x.n, &one, factor.data(), factor.m, x.data(), x.m);
  queue.launched(0);
  return x.fetch(queue);
}

}  // namespace overtone::cuda
