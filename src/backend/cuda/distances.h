#pragma once

#include "backend/cuda/queue.h"

namespace overtone::cuda {

/// Between each row of a and each row of b. All three matrices are on the GPU, and `out` is dense.
void squared_distances(Queue& queue, MatrixView a, MatrixView b, double* out);

}  // namespace overtone::cuda
