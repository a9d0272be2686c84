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

}  // namespace overtone::cuda
