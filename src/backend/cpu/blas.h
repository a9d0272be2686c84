#pragma once

// Row-major calls into BLAS and LAPACK. Each runs on the calling thread alone.

#include <functional>

#include "backend/backend.h"

namespace overtone::cpu {

/// out = factor * op(a) * op(b) + keep * out
void gemm(MatrixView a, Transpose a_op, MatrixView b, Transpose b_op, double keep, double* out,
          Index stride, double factor = 1);
/// The lower half of out = factor * a a' + keep * out
void syrk(MatrixView a, double factor, double keep, double* out, Index stride);
/// Replaces the `cols` columns of b by the x of op(lower) x = b.
void trsm(MatrixView lower, Transpose op, Index cols, double* b, Index stride);
/// Replaces the `rows` rows of b by the x of x lower' = b.
void trsm_rows(MatrixView lower, Index rows, double* b, Index stride);
/// Replaces a lower half by its Cholesky factor. Returns the order of the first leading minor that
/// is not positive, or zero.
Index potrf(Index order, double* a, Index stride);
/// Replaces that factor by the lower half of the matrix's inverse.
void potri(Index order, double* a, Index stride);

EigenPairs lapack_eigen(MatrixView a);
/// Gives `count` all the eigenvalues, in descending order, and returns as many eigenvectors as it
/// asks for, one in each row.
Matrix lapack_leading_eigenvectors(Matrix a, const std::function<Index(Span)>& count);
Svd lapack_svd(MatrixView a);
Qr lapack_qr(MatrixView a);
/// The R of that, alone.
Matrix lapack_r(MatrixView a);
/// Replaces an upper triangle by the R of it with these rows below. They may end in a triangle too.
void absorb_rows(Matrix& r, std::initializer_list<MatrixView> rows, bool end_in_triangle);

/// OpenBLAS's version and the kernels it chose.
std::string blas_description();

}  // namespace overtone::cpu
