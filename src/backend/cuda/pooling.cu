#include "backend/cuda/launch.cuh"
#include "backend/cuda/pls_kernels.h"

namespace overtone::cuda {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarp;

// A warp makes one entry, from those of its bin's tiles that belong to its job.
__global__ void pool_kernel(Index first_block, const DeviceJob* jobs, Index job_count,
                            TestedRows tested, Index bins, Index length, const double* tile_errors,
                            double* errors) {
  const Index entry = warp_number(first_block);
  Index number = entry;
  const Index i = take_coordinate(number, length);
  const Index bin = take_coordinate(number, bins);
  if (number >= job_count) return;
  const DeviceJob& job = jobs[number];
  const Index* tiles = tested.bin_tiles + tested.bin_starts[bin];
  const Index count = tested.bin_starts[bin + 1] - tested.bin_starts[bin];
  const Index last = count_below(tiles, count, job.last_tile);
  double sum = 0;
  for (Index k = count_below(tiles, last, job.first_tile) + threadIdx.x % kWarp; k < last;
       k += kWarp) {
    sum += tile_errors[(job.error_shift + tiles[k]) * length + i];
  }
  sum = warp_sum(sum);
  if (threadIdx.x % kWarp == 0) errors[entry] = sum;
}

}  // namespace

void pool_errors(Queue& queue, const DeviceJob* jobs, Index job_count, TestedRows tested,
                 Index bins, Index length, const double* tile_errors, double* errors) {
  launch(queue, {ceil_div(job_count * bins * length, kWarps), kThreads, 4 * kThreads * kAccessWork},
         pool_kernel, jobs, job_count, tested, bins, length, tile_errors, errors);
}

}  // namespace overtone::cuda
