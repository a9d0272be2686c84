#include "backend/cuda/distances.h"
#include "backend/cuda/launch.cuh"

namespace overtone::cuda {
namespace {

// A block of kSide x kSide threads compares kTile rows with kTile rows, kSide columns at a time.
constexpr int kSide = 16;
constexpr int kEach = 4;
constexpr int kTile = kSide * kEach;
using Columns = double[kSide][kTile + 1];

__device__ void fetch(MatrixView source, Index top, Index left, Columns& columns) {
  const unsigned j = threadIdx.x % kSide;
  for (unsigned i = threadIdx.x / kSide; i < kTile; i += kSide) {
    const bool exists = top + i < source.rows && left + j < source.cols;
    columns[j][i] = exists ? source.data[(top + i) * source.stride + left + j] : 0;
  }
}

__global__ void distances_kernel(Index first_block, MatrixView a, MatrixView b, double* out) {
  __shared__ Columns a_columns;
  __shared__ Columns b_columns;
  Index block = first_block + blockIdx.x;
  const Index b_top = take_coordinate(block, tiles_of(b.rows, kTile)) * kTile;
  const Index a_top = block * kTile;
  const auto a_row = [](int i) { return threadIdx.x / kSide + i / kEach * kSide; };
  const auto b_row = [](int i) { return threadIdx.x % kSide + i % kEach * kSide; };

  double sums[kEach * kEach] = {};
  for (Index left = 0; left < a.cols; left += kSide) {
    fetch(a, a_top, left, a_columns);
    fetch(b, b_top, left, b_columns);
    __syncthreads();
    for (int j = 0; j < kSide; ++j) {
#pragma unroll
      for (int i = 0; i < kEach * kEach; ++i) {
        const double gap = a_columns[j][a_row(i)] - b_columns[j][b_row(i)];
        sums[i] += gap * gap;
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kEach * kEach; ++i) {
    const Index row = a_top + a_row(i);
    const Index col = b_top + b_row(i);
    if (row < a.rows && col < b.rows) out[row * b.rows + col] = sums[i];
  }
}

}  // namespace

void squared_distances(Queue& queue, MatrixView a, MatrixView b, double* out) {
  launch(queue,
         {ceil_div(a.rows, kTile) * ceil_div(b.rows, kTile), kSide * kSide,
          4 * kTile * kTile * a.cols},
         distances_kernel, a, b, out);
}

}  // namespace overtone::cuda
