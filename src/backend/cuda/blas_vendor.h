#pragma once

#include "backend/blas_call.h"
#include "backend/cuda/libraries.h"

namespace overtone::cuda {

/// Queues cuBLAS's routine for a call on vectors and matrices. A reduction leaves what cuBLAS gives
/// at `result`, on the GPU. gemmtr is syrkx if a and b' have one layout, and otherwise all of gemm.
void call_cublas(const LibraryCalls& library, const BlasCall& call, void* result);

}  // namespace overtone::cuda
