#pragma once

// Our own kernels for levels 1 and 2. Each takes any stride and either layout, sums in a fixed
// order, and gets its memory before it writes.

#include "backend/blas_call.h"
#include "backend/cuda/queue.h"

namespace overtone::cuda {

// blas_vectors.cu

/// asum, dot, nrm2 and iamax. `result` is on the GPU.
void reduce_vectors(Queue& queue, const BlasCall& call, double* result);
/// The rest of level 1, on vectors.
void map_vectors(Queue& queue, const BlasCall& call);

// blas_updates.cu

/// ger, syr and syr2.
void update_matrix(Queue& queue, const BlasCall& call);
/// c = a + beta c for a copy, and beta c for a rescale, on matrices.
void map_matrix(Queue& queue, const BlasCall& call);

// blas_products.cu

/// gemv, symv and trmv.
void multiply_vector(Queue& queue, const BlasCall& call);

// blas_solve.cu

/// trsv
void substitute(Queue& queue, const BlasCall& call);

}  // namespace overtone::cuda
