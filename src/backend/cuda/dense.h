#pragma once

// Products and distances of matrices on the host. What does not fit in the GPU's memory is halved
// until it does.

#include "backend/backend.h"
#include "backend/cuda/queue.h"

namespace overtone::cuda {

Matrix multiply(Queue& queue, MatrixView a, Transpose a_op, MatrixView b, Transpose b_op);
Matrix multiply_by_itself(Queue& queue, MatrixView a, Transpose op);
Matrix compare_rows(Queue& queue, MatrixView a, MatrixView b);

}  // namespace overtone::cuda
