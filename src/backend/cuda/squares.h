#pragma once

// Work on square matrices that are on the GPU.

#include "backend/cuda/queue.h"
#include "backend/kernel_matrix.h"

namespace overtone::cuda {

/// Copies each value below the diagonal of a dense matrix to its place above it.
void mirror_lower_half(Queue& queue, double* a, Index order);
void clear_upper_half(Queue& queue, double* a, Index order);
/// The gaps between rows become zero too.
void set_identity(Queue& queue, double* a, Index order, Index stride);
void add_to_diagonal(Queue& queue, double* a, Index order, double value);
/// Turns the products of rows into their kernel's values.
void apply_kernel(Queue& queue, double* a, Index order, const KernelFunction& kernel);

}  // namespace overtone::cuda
