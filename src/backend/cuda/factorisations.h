#pragma once

#include "backend/backend.h"
#include "backend/cuda/queue.h"

namespace overtone::cuda {

EigenPairs solver_eigen(Queue& queue, MatrixView a);
Svd solver_svd(Queue& queue, MatrixView a);
Qr solver_qr(Queue& queue, MatrixView a);
Matrix solver_cholesky(Queue& queue, MatrixView a);
Matrix blas_solve_triangular(Queue& queue, MatrixView lower, Transpose op, MatrixView b);
Matrix blas_inverse(Queue& queue, MatrixView lower);

// The same on dense matrices that are on the GPU, and stay there.

/// Replaces a lower half by its Cholesky factor. Returns the order of the first leading minor that
/// is not positive, or zero.
Index factor_in_place(Queue& queue, double* a, Index order);
/// Replaces the `cols` columns of b by the x of op(lower) x = b.
void solve_in_place(Queue& queue, MatrixView lower, Transpose op, double* b, Index cols,
                    Index stride);
Buffer<double> invert_factored(Queue& queue, MatrixView lower);

}  // namespace overtone::cuda
