#pragma once

#include "backend/cuda/queue.h"

namespace overtone::cuda {

/// Adds rows on the GPU to a scan there, which the first rows start. See ColumnScan.
void add_to_scan(Queue& queue, MatrixView rows, bool first, double* scan);

}  // namespace overtone::cuda
