#pragma once

// Row-major calls into BLAS and LAPACK. Each runs on the calling thread alone.

#include <functional>

#include "backend/backend.h"

namespace overtone::cpu {

/// out = op(a) * op(b) + keep * out
void gemm(MatrixView a, Transpose a_op, MatrixView b, Transpose b_op, double keep, double* out,
          Index stride);

EigenPairs lapack_eigen(MatrixView a);
/// Gives `count` all the eigenvalues, in descending order, and returns as many eigenvectors as it
/// asks for, one in each row.
Matrix lapack_leading_eigenvectors(Matrix a, const std::function<Index(Span)>& count);
Svd lapack_svd(MatrixView a);
Qr lapack_qr(MatrixView a);
/// The R of that, alone.
Matrix lapack_r(MatrixView a);
Matrix lapack_cholesky(MatrixView a);
Matrix blas_solve_triangular(MatrixView lower, Transpose op, MatrixView b);

/// OpenBLAS's version and the kernels it chose.
std::string blas_description();

}  // namespace overtone::cpu
