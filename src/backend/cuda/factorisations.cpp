#include "backend/cuda/factorisations.h"

#include <cmath>
#include <limits>

#include "backend/cuda/blas_kernels.h"
#include "backend/cuda/gemm.h"
#include "backend/cuda/libraries.h"
#include "backend/cuda/squares.h"
#include "backend/cuda/transfer.h"
#include "backend/factor_layout.h"

namespace overtone::cuda {
namespace {

void check_indexable(Index rows, Index cols) {
  if (rows * cols > std::numeric_limits<int>::max()) {
    throw DeviceError(text("a ", rows, " x ", cols, " matrix is more than cuSOLVER can index"));
  }
}

/// A matrix that the libraries overwrite. They see its transpose: m x n, column-major.
struct Operand {
  Operand(Queue& queue, MatrixView a) : m(static_cast<int>(a.cols)), n(static_cast<int>(a.rows)) {
    check_indexable(a.rows, a.cols);
    values = upload_matrix(queue, a, a.cols);
  }

  double* data() const { return values.data(); }
  MatrixView view() const { return {data(), n, m}; }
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
  check_positive_definite(factor_in_place(queue, factor.data(), a.rows));
  clear_upper_half(queue, factor.data(), a.rows);
  return factor.fetch(queue);
}

Matrix blas_solve_triangular(Queue& queue, MatrixView lower, Transpose op, MatrixView b) {
  const Operand factor(queue, lower);
  const Operand x(queue, b);
  solve_in_place(queue, factor.view(), op, x.data(), b.cols, b.cols);
  return x.fetch(queue);
}

Matrix blas_inverse(Queue& queue, MatrixView lower) {
  const Operand factor(queue, lower);
  return download_matrix(queue, invert_factored(queue, factor.view()), lower.rows, lower.rows);
}

Index factor_in_place(Queue& queue, double* a, Index order) {
  check_indexable(order, order);
  const auto n = static_cast<int>(order);
  const auto potrf = [&](auto& solver, const char* routine, auto... rest) {
    solver.call(routine, kUpperTriangle, n, a, n, rest...);
  };
  return with_workspace(
      queue, [&](auto& solver, int* size) { potrf(solver, "cusolverDnDpotrf_bufferSize", size); },
      [&](auto& solver, auto... work) { potrf(solver, "cusolverDnDpotrf", work...); });
}

// Transposed, op(L) x = b is x' op(L') = b', and L' is upper triangular.
void solve_in_place(Queue& queue, MatrixView lower, Transpose op, double* b, Index cols,
                    Index stride) {
  if (cols == 1) {
    const auto a = blas::Array::matrix(lower.data, lower.rows, lower.rows, blas::Layout::kRowMajor,
                                       std::max<Index>(lower.stride, 2));
    const bool flip = op == Transpose::kYes;
    return substitute(queue, {.routine = BlasRoutine::kTrsv,
                              .a = flip ? a.transposed() : a,
                              .c = blas::Array::vector(b, lower.rows, stride),
                              .part = flip ? Part::kUpper : Part::kLower});
  }
  const double one = 1;
  const LibraryCalls blas(Library::kBlas, queue);
  blas.call("cublasDtrsm_v2", kRightSide, kUpperTriangle, op == Transpose::kYes ? 1 : 0,
            kNonUnitDiagonal, static_cast<int>(cols), static_cast<int>(lower.rows), &one,
            lower.data, static_cast<int>(lower.stride), b, static_cast<int>(stride));
  // The library's workspace belongs to its handle, which another queue may take next.
  queue.launched(0);
  queue.wait();
}

// With M the factor's inverse, this is M'M. Each band of M's columns is zero above its diagonal.
Buffer<double> invert_factored(Queue& queue, MatrixView lower) {
  constexpr Index kBand = 2048;
  const Index n = lower.rows;
  const Index stride = padded_stride(n);
  const Buffer<double> inverse(queue, n * stride);
  set_identity(queue, inverse.data(), n, stride);
  for (Index first = 0; first < n; first += kBand) {
    solve_in_place(queue, lower.row_range(first, n - first).column_range(first, n - first),
                   Transpose::kNo, inverse.data() + first * (stride + 1),
                   std::min(kBand, n - first), stride);
  }
  std::vector<GemmPart> parts;
  for (Index top = 0; top < n; top += kGemmRows) {
    parts.push_back({top, std::min(kGemmRows, n - top), top, n - top});
  }
  Buffer<double> out(queue, n * n);
  const Factor columns{inverse.data(), stride, true};
  Gemm(queue, {columns, columns, out.data(), n, n, nullptr, nullptr, true}, parts).run(queue);
  mirror_lower_half(queue, out.data(), n);
  return out;
}

}  // namespace overtone::cuda
