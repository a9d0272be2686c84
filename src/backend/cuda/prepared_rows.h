#pragma once

// The rows of a RowSource, made in pieces so that they may be larger than the GPU's memory.

#include "backend/cuda/queue.h"
#include "backend/row_kernels.h"

namespace overtone::cuda {

/// Rows lie `stride` apart on the GPU, with zeros between them.
void prepare_rows(Queue& queue, const RowSource& rows, double* out, Index stride);

RowKernels& row_kernels();

}  // namespace overtone::cuda
