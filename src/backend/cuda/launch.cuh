#pragma once

#include <algorithm>

#include "backend/cuda/queue.h"
#include "core/parallel.h"

namespace overtone::cuda {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xffffffff;
/// The work, as Queue counts it, of reading or writing one value in memory.
inline constexpr Index kAccessWork = 100;
/// The shared memory that a block may have without asking. A kernel that asks for more must always
/// ask for the same, since the setting is common to all threads.
inline constexpr Index kPlainSharedBytes = 47 << 10;

struct Grid {
  Index blocks;
  int threads;
  /// A rough figure is enough: it only decides how often the host looks up.
  Index work_per_block;
  int shared_bytes = 0;
};

/// Runs a grid of any size, in launches short enough to cancel between. The kernel's first argument
/// is the number of its launch's first block.
template <class... Parameters, class... Arguments>
void launch(Queue& queue, Grid grid, void (*kernel)(Index, Parameters...),
            const Arguments&... arguments) {
  if (grid.shared_bytes > kPlainSharedBytes) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               grid.shared_bytes),
          "reserve shared memory");
  }
  const auto work = static_cast<double>(grid.work_per_block);
  const Index most = Queue::most_blocks(work);
  for (Index first = 0; first < grid.blocks; first += most) {
    const auto count = static_cast<unsigned>(std::min(most, grid.blocks - first));
    kernel<<<count, grid.threads, grid.shared_bytes, queue.stream()>>>(first, arguments...);
    queue.launched(work * count);
  }
}

/// Splits the fastest coordinate, of the given extent, off a flat index.
__device__ inline Index take_coordinate(Index& index, Index extent) {
  const Index coordinate = index % extent;
  index /= extent;
  return coordinate;
}

__host__ __device__ inline Index tiles_of(Index count, Index tile) {
  return (count + tile - 1) / tile;
}

/// How many of the ascending values are below the limit.
__device__ inline Index count_below(const Index* values, Index count, Index limit) {
  Index low = 0;
  while (low < count) {
    const Index middle = (low + count) / 2;
    if (values[middle] < limit) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

__device__ inline Index warp_number(Index first_block) {
  return (first_block + blockIdx.x) * (blockDim.x / kWarp) + threadIdx.x / kWarp;
}

__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// Sums over lanes that are a multiple of `step` apart. All of them get the same bits.
__device__ inline double warp_sum(double value, int step = 1) {
  for (int gap = kWarp / 2; gap >= step; gap /= 2) {
    value = __dadd_rn(value, __shfl_xor_sync(kAllLanes, value, gap));
  }
  return value;
}

__device__ inline double warp_largest(double value) {
  for (int gap = kWarp / 2; gap > 0; gap /= 2) {
    value = fmax(value, __shfl_xor_sync(kAllLanes, value, gap));
  }
  return value;
}

/// Sums each of the values over the block, in a fixed order.
template <int kCount>
__device__ void block_sums(double (&values)[kCount]) {
  __shared__ double partial[kCount][kWarp];
  const unsigned lane = threadIdx.x % kWarp;
  for (int i = 0; i < kCount; ++i) {
    const double sum = warp_sum(values[i]);
    if (lane == 0) partial[i][threadIdx.x / kWarp] = sum;
  }
  __syncthreads();
  for (int i = 0; i < kCount; ++i) {
    values[i] = warp_sum(lane < blockDim.x / kWarp ? partial[i][lane] : 0);
  }
  __syncthreads();
}

}  // namespace overtone::cuda
