#pragma once

#include "backend/blas_call.h"
#include "backend/cuda/queue.h"

namespace overtone::cuda {

/// Runs our kernel or cuBLAS's, whichever was measured to be faster, and waits for it.
BlasResult run_blas_call(Queue& queue, const BlasCall& call);
/// Between two events, with every call queued before the first starts.
double time_blas_call(Queue& queue, const BlasCall& call, Index repeats);

}  // namespace overtone::cuda
