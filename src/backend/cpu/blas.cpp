#include "backend/cpu/blas.h"

#include <cmath>
#include <utility>

#include "backend/cpu/openblas.h"
#include "backend/factor_layout.h"
#include "core/transpose.h"

// Fortran passes the length of each character argument after the others.
extern "C" {
using Flag = const char*;
using Size = const int*;
using In = const double*;
using Out = double*;
using Chars = std::size_t;
void OVERTONE_BLAS(dgemm_)(Flag, Flag, Size, Size, Size, In, In, Size, In, Size, In, Out, Size,
                           Chars, Chars);
void OVERTONE_BLAS(dsyrk_)(Flag, Flag, Size, Size, In, In, Size, In, Out, Size, Chars, Chars);
void OVERTONE_BLAS(dtrsm_)(Flag, Flag, Flag, Flag, Size, Size, In, In, Size, Out, Size, Chars,
                           Chars, Chars, Chars);
void OVERTONE_BLAS(dsyevd_)(Flag, Flag, Size, Out, Size, Out, Out, Size, int*, Size, int*, Chars,
                            Chars);
void OVERTONE_BLAS(dsytrd_)(Flag, Size, Out, Size, Out, Out, Out, Out, Size, int*, Chars);
void OVERTONE_BLAS(dsterf_)(Size, Out, Out, int*);
void OVERTONE_BLAS(dstein_)(Size, In, In, Size, In, Size, Size, Out, Size, Out, int*, int*, int*);
void OVERTONE_BLAS(dstedc_)(Flag, Size, Out, Out, Out, Size, Out, Size, int*, Size, int*, Chars);
void OVERTONE_BLAS(dormtr_)(Flag, Flag, Flag, Size, Size, In, Size, In, Out, Size, Out, Size, int*,
                            Chars, Chars, Chars);
void OVERTONE_BLAS(dgesdd_)(Flag, Size, Size, Out, Size, Out, Out, Size, Out, Size, Out, Size, int*,
                            int*, Chars);
void OVERTONE_BLAS(dgeqrf_)(Size, Size, Out, Size, Out, Out, Size, int*);
void OVERTONE_BLAS(dtpqrt_)(Size, Size, Size, Size, Out, Size, Out, Size, Out, Size, Out, int*);
void OVERTONE_BLAS(dorgqr_)(Size, Size, Size, Out, Size, In, Out, Size, int*);
void OVERTONE_BLAS(dpotrf_)(Flag, Size, Out, Size, int*, Chars);
void OVERTONE_BLAS(dpotri_)(Flag, Size, Out, Size, int*, Chars);
const char* OVERTONE_BLAS(openblas_get_config)();
}

namespace overtone::cpu {
namespace {

constexpr double kOne = 1;

/// A size, passed by address.
struct Int {
  int value;
  explicit Int(Index size) : value(static_cast<int>(size)) {
    require(value == size, "a dimension of ", size, " is more than LAPACK can index");
  }
  operator Size() const { return &value; }
};

Flag flag(Transpose op) { return op == Transpose::kYes ? "T" : "N"; }

/// Calls routine(work, size, status) to ask how much room it needs, then to do the work.
template <class Routine>
void with_workspace(const char* name, Routine routine) {
  use_one_thread();
  int status = 0;
  double wanted = 0;
  routine(&wanted, Int(-1), &status);
  Storage work(static_cast<Index>(wanted) + 1);
  routine(work.data(), Int(std::ssize(work)), &status);
  check_converged(status, name);
}

/// The eigenvectors of a tridiagonal matrix for its largest eigenvalues, which are given in
/// ascending order. Inverse iteration is the faster for a few, and divide and conquer for many.
Matrix tridiagonal_vectors(Vector diagonal, Vector beside, Span largest) {
  const Index order = std::ssize(diagonal);
  const Index count = std::ssize(largest);
  const Int n(order);
  std::vector<int> integers(3 + 5 * order);
  if (4 * count <= order) {
    Matrix vectors = Matrix::unset(count, order);
    const std::vector<int> blocks(order, 1);
    std::vector<int> failures(count);
    Storage work(5 * order);
    int status = 0;
    OVERTONE_BLAS(dstein_)
    (n, diagonal.data(), beside.data(), Int(count), largest.data(), blocks.data(), n,
     vectors.data(), n, work.data(), integers.data(), failures.data(), &status);
    if (status == 0) return vectors;
  }
  Matrix vectors = Matrix::unset(order, order);
  with_workspace("the eigenvalue solver", [&](Out work, Size size, int* status) {
    OVERTONE_BLAS(dstedc_)
    ("I", n, diagonal.data(), beside.data(), vectors.data(), n, work, size, integers.data(),
     Int(std::ssize(integers)), status, 1);
  });
  return Matrix(vectors.view().row_range(order - count, count));
}

/// Leaves R, and the reflectors whose factors it returns, in the transpose of a.
Vector factor_columns(Matrix& columns) {
  Vector reflectors(columns.rows());
  const Int m(columns.cols());
  with_workspace("the QR factorisation", [&](Out work, Size size, int* status) {
    OVERTONE_BLAS(dgeqrf_)
    (m, Int(columns.rows()), columns.data(), m, reflectors.data(), work, size, status);
  });
  return reflectors;
}

}  // namespace

// Read column-major, the result is the product of the transposes in the other order.
void gemm(MatrixView a, Transpose a_op, MatrixView b, Transpose b_op, double keep, double* out,
          Index stride, double factor) {
  use_one_thread();
  const Int rows(a_op == Transpose::kYes ? a.cols : a.rows);
  const Int depth(a_op == Transpose::kYes ? a.rows : a.cols);
  const Int cols(b_op == Transpose::kYes ? b.rows : b.cols);
  OVERTONE_BLAS(dgemm_)
  (flag(b_op), flag(a_op), cols, rows, depth, &factor, b.data, Int(b.stride), a.data, Int(a.stride),
   &keep, out, Int(stride), 1, 1);
}

void syrk(MatrixView a, double factor, double keep, double* out, Index stride) {
  use_one_thread();
  OVERTONE_BLAS(dsyrk_)
  ("U", "T", Int(a.rows), Int(a.cols), &factor, a.data, Int(a.stride), &keep, out, Int(stride), 1,
   1);
}

// Transposed, op(L) x = b is x' op(L') = b', and L' is upper triangular.
void trsm(MatrixView lower, Transpose op, Index cols, double* b, Index stride) {
  use_one_thread();
  OVERTONE_BLAS(dtrsm_)
  ("R", "U", flag(op), "N", Int(cols), Int(lower.rows), &kOne, lower.data, Int(lower.stride), b,
   Int(stride), 1, 1, 1, 1);
}

void trsm_rows(MatrixView lower, Index rows, double* b, Index stride) {
  use_one_thread();
  OVERTONE_BLAS(dtrsm_)
  ("L", "U", "T", "N", Int(lower.rows), Int(rows), &kOne, lower.data, Int(lower.stride), b,
   Int(stride), 1, 1, 1, 1);
}

Index potrf(Index order, double* a, Index stride) {
  use_one_thread();
  int status = 0;
  OVERTONE_BLAS(dpotrf_)("U", Int(order), a, Int(stride), &status, 1);
  return status;
}

void potri(Index order, double* a, Index stride) {
  use_one_thread();
  int status = 0;
  OVERTONE_BLAS(dpotri_)("U", Int(order), a, Int(stride), &status, 1);
  check_positive_definite(status);
}

EigenPairs lapack_eigen(MatrixView a) {
  Matrix vectors(a);
  Vector values(a.rows);
  std::vector<int> integers(3 + 5 * a.rows);
  const Int n(a.rows);
  with_workspace("the eigenvalue solver", [&](Out work, Size size, int* status) {
    OVERTONE_BLAS(dsyevd_)
    ("V", "U", n, vectors.data(), n, values.data(), work, size, integers.data(),
     Int(std::ssize(integers)), status, 1, 1);
  });
  return descending(std::move(values), vectors);
}

Matrix lapack_leading_eigenvectors(Matrix a, const std::function<Index(Span)>& count) {
  const Int n(a.rows());
  Vector diagonal(a.rows());
  Vector beside(a.rows());
  Vector reflectors(a.rows());
  with_workspace("the eigenvalue solver", [&](Out work, Size size, int* status) {
    OVERTONE_BLAS(dsytrd_)
    ("L", n, a.data(), n, diagonal.data(), beside.data(), reflectors.data(), work, size, status, 1);
  });
  // Inverse iteration judges convergence by absolute sizes.
  int exponent = 0;
  std::frexp(std::ranges::max(diagonal), &exponent);
  for (double& value : diagonal) value = std::ldexp(value, -exponent);
  for (double& value : beside) value = std::ldexp(value, -exponent);

  Vector rising = diagonal;
  int converged = 0;
  OVERTONE_BLAS(dsterf_)(n, rising.data(), Vector(beside).data(), &converged);
  check_converged(converged, "the eigenvalue solver");
  Vector values(rising.rbegin(), rising.rend());
  for (double& value : values) value = std::ldexp(value, exponent);
  const Index wanted = count(values);
  if (wanted == 0) return {0, a.rows()};

  Matrix vectors =
      tridiagonal_vectors(std::move(diagonal), std::move(beside), Span(rising).last(wanted));
  with_workspace("the eigenvalue solver", [&](Out work, Size size, int* status) {
    OVERTONE_BLAS(dormtr_)
    ("L", "L", "N", n, Int(wanted), a.data(), n, reflectors.data(), vectors.data(), n, work, size,
     status, 1, 1, 1);
  });
  return descending({}, vectors).vectors;
}

// The transpose's left vectors are our right ones, already in rows.
Svd lapack_svd(MatrixView a) {
  const Index rank = std::min(a.rows, a.cols);
  Matrix copy(a);
  Svd out{Matrix::unset(a.rows, rank), Vector(rank), Matrix::unset(rank, a.cols)};
  std::vector<int> integers(8 * rank);
  const Int m(a.cols);
  with_workspace("the singular value decomposition", [&](Out work, Size size, int* status) {
    OVERTONE_BLAS(dgesdd_)
    ("S", m, Int(a.rows), copy.data(), m, out.values.data(), out.right.data(), m, out.left.data(),
     Int(rank), work, size, integers.data(), status, 1);
  });
  return out;
}

Qr lapack_qr(MatrixView a) {
  Matrix columns = transposed(a);
  const Vector reflectors = factor_columns(columns);
  const Int m(a.rows);
  const Int n(a.cols);
  Matrix r = transposed(lower_triangle(columns));
  with_workspace("the QR factorisation", [&](Out work, Size size, int* status) {
    OVERTONE_BLAS(dorgqr_)(m, n, n, columns.data(), m, reflectors.data(), work, size, status);
  });
  return {transposed(columns), std::move(r)};
}

Matrix lapack_r(MatrixView a) {
  Matrix columns = transposed(a);
  factor_columns(columns);
  return transposed(lower_triangle(columns));
}

void absorb_rows(Matrix& r, std::initializer_list<MatrixView> rows, bool end_in_triangle) {
  use_one_thread();
  const Int n(r.cols());
  Index height = 0;
  for (const MatrixView part : rows) height += part.rows;
  const Int m(height);
  const Int panel(std::min<Index>(32, r.cols()));
  Matrix columns = Matrix::unset(r.cols(), height);
  for (Index top = 0; const MatrixView part : rows)
    write_transposed(part, columns.data() + std::exchange(top, top + part.rows), height);
  // A copy would have its pages faulted in again at each of very many calls.
  const auto transpose_in_place = [&] {
    for (Index i = 0; i < r.rows(); ++i) {
      for (Index j = 0; j < i; ++j) std::swap(r[i][j], r[j][i]);
    }
  };
  transpose_in_place();
  Storage work(2 * r.cols() * panel.value);
  int status = 0;
  OVERTONE_BLAS(dtpqrt_)
  (m, n, Int(end_in_triangle ? r.cols() : 0), panel, r.data(), n, columns.data(), m, work.data(),
   panel, work.data() + r.cols() * panel.value, &status);
  check_converged(status, "the QR factorisation");
  transpose_in_place();
}

std::string blas_description() { return OVERTONE_BLAS(openblas_get_config)(); }

}  // namespace overtone::cpu
