#pragma once

// Row-major calls into BLAS and LAPACK. Each runs on the calling thread alone.

#include "backend/backend.h"

namespace overtone::cpu {

/// out = op(a) * op(b) + keep * out
void gemm(MatrixView a, Transpose a_op, MatrixView b, Transpose b_op, double keep, double* out,
          Index stride);

EigenPairs lapack_eigen(MatrixView a);
Svd lapack_svd(MatrixView a);
Qr lapack_qr(MatrixView a);
Matrix lapack_cholesky(MatrixView a);
Matrix blas_solve_triangular(MatrixView lower, Transpose op, MatrixView b);

/// OpenBLAS's version and the kernels it chose.
std::string blas_description();

}  // namespace overtone::cpu
