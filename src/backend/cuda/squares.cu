#include "backend/cuda/launch.cuh"
#include "backend/cuda/squares.h"

namespace overtone::cuda {
namespace {

constexpr int kThreads = 256;

/// A block turns over a tile of kWarp x kWarp, so that it reads and writes along rows.
__global__ void mirror_kernel(Index first_block, double* a, Index order) {
  __shared__ double tile[kWarp][kWarp + 1];
  Index block = first_block + blockIdx.x;
  const Index left = take_coordinate(block, tiles_of(order, kWarp)) * kWarp;
  const Index top = block * kWarp;
  if (left > top) return;
  const unsigned lane = threadIdx.x % kWarp;
  for (unsigned i = threadIdx.x / kWarp; i < kWarp; i += kThreads / kWarp) {
    if (top + i < order && left + lane < top + i)
      tile[i][lane] = a[(top + i) * order + left + lane];
  }
  __syncthreads();
  for (unsigned j = threadIdx.x / kWarp; j < kWarp; j += kThreads / kWarp) {
    if (top + lane < order && left + j < top + lane)
      a[(left + j) * order + top + lane] = tile[lane][j];
  }
}

__global__ void clear_kernel(Index first_block, double* a, Index order) {
  const Index i = first_block + blockIdx.x;
  for (Index j = i + 1 + threadIdx.x; j < order; j += kThreads) a[i * order + j] = 0;
}

__global__ void identity_kernel(Index first_block, double* a, Index stride) {
  const Index i = first_block + blockIdx.x;
  for (Index j = threadIdx.x; j < stride; j += kThreads) a[i * stride + j] = i == j ? 1 : 0;
}

/// Adds to the diagonal, and copies it unless `copy` is null.
__global__ void diagonal_kernel(Index first_block, double* a, Index order, double value,
                                double* copy) {
  const Index i = (first_block + blockIdx.x) * kThreads + threadIdx.x;
  if (i >= order) return;
  a[i * (order + 1)] += value;
  if (copy != nullptr) copy[i] = a[i * (order + 1)];
}

__global__ void values_kernel(Index first_block, double* a, Index order, const double* squares,
                              KernelFunction kernel) {
  const Index i = first_block + blockIdx.x;
  for (Index j = threadIdx.x; j < order; j += kThreads)
    a[i * order + j] = kernel(a[i * order + j], squares[i] + squares[j]);
}

void visit_diagonal(Queue& queue, double* a, Index order, double value, double* copy) {
  launch(queue, {ceil_div(order, kThreads), kThreads, kThreads * kAccessWork}, diagonal_kernel, a,
         order, value, copy);
}

}  // namespace

void mirror_lower_half(Queue& queue, double* a, Index order) {
  const Index tiles = ceil_div(order, kWarp);
  launch(queue, {tiles * tiles, kThreads, kWarp * kWarp * kAccessWork}, mirror_kernel, a, order);
}

void clear_upper_half(Queue& queue, double* a, Index order) {
  launch(queue, {order, kThreads, order * kAccessWork}, clear_kernel, a, order);
}

void set_identity(Queue& queue, double* a, Index order, Index stride) {
  launch(queue, {order, kThreads, stride * kAccessWork}, identity_kernel, a, stride);
}

void add_to_diagonal(Queue& queue, double* a, Index order, double value) {
  visit_diagonal(queue, a, order, value, nullptr);
}

void apply_kernel(Queue& queue, double* a, Index order, const KernelFunction& kernel) {
  const Buffer<double> squares(queue, order);
  visit_diagonal(queue, a, order, 0, squares.data());
  launch(queue, {order, kThreads, 2 * order * kAccessWork}, values_kernel, a, order, squares.data(),
         kernel);
}

}  // namespace overtone::cuda
