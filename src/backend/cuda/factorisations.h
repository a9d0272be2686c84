#pragma once

#include "backend/backend.h"
#include "backend/cuda/queue.h"

namespace overtone::cuda {

EigenPairs solver_eigen(Queue& queue, MatrixView a);
Svd solver_svd(Queue& queue, MatrixView a);
Qr solver_qr(Queue& queue, MatrixView a);
Matrix solver_cholesky(Queue& queue, MatrixView a);
Matrix blas_solve_triangular(Queue& queue, MatrixView lower, Transpose op, MatrixView b);

}  // namespace overtone::cuda
