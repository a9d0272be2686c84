#include "backend/cuda/launch.cuh"
#include "backend/cuda/point_kernels.h"

namespace overtone::cuda {
namespace {

// A warp works on each row.
constexpr int kWarps = 4;

Grid warp_for_each(Index rows, Index values_each) {
  return {ceil_div(rows, kWarps), kWarps * kWarp, kWarps * values_each * kAccessWork};
}

Grid grid_of(const Comparison& block) {
  return warp_for_each(block.count, 2 * block.other_count + 4 * block.x.cols);
}

__device__ int lane() { return threadIdx.x % kWarp; }

__global__ void lengths_kernel(Index first_block, MatrixView x, double* out) {
  const Index i = warp_number(first_block);
  if (i >= x.rows) return;
  const double* row = x.data + i * x.stride;
  double sum = 0;
  for (Index k = lane(); k < x.cols; k += kWarp) sum = fma(row[k], row[k], sum);
  sum = warp_sum(sum);
  if (lane() == 0) out[i] = sum;
}

__global__ void gather_kernel(Index first_block, MatrixView x, const Index* rows, Index count,
                              double* out) {
  const Index i = warp_number(first_block);
  if (i >= count) return;
  const auto* from = reinterpret_cast<const double2*>(x.data + rows[i] * x.stride);
  auto* to = reinterpret_cast<double2*>(out + i * x.stride);
  for (Index k = lane(); k < x.stride / 2; k += kWarp) to[k] = from[k];
}

/// One row of a comparison, as its warp sees it.
struct RowSearch {
  const Comparison& block;
  Index i;

  /// A lower bound for the sign -1 and an upper one for +1. The margin covers the rounding of the
  /// product, of the lengths and of the exact distance, and whatever underflows.
  __device__ double bound(Index j, double sign) const {
    const Index row = block.rows[i];
    const Index other = block.others[j];
    const double lengths = block.squares[row] + block.squares[other];
    const double margin = static_cast<double>(block.x.cols + 8) * 0x1p-51 * lengths + 1e-300;
    const double square = lengths - 2 * block.products[i * block.other_count + j] + sign * margin;
    return block.responses.distance(fmax(square, 0.0), block.responses.gap(row, other));
  }

  /// All lanes call it, and all get the same bits.
  __device__ double distance(Index j) const {
    const double* own = block.x.data + block.rows[i] * block.x.stride;
    const double* other = block.x.data + block.others[j] * block.x.stride;
    double sum = 0;
#pragma unroll 4
    for (Index k = lane(); k < block.x.cols; k += kWarp) {
      const double step = own[k] - other[k];
      sum = fma(step, step, sum);
    }
    return block.responses.distance(warp_sum(sum),
                                    block.responses.gap(block.rows[i], block.others[j]));
  }

  /// The place with the greatest bound times `sign`, and that product.
  __device__ Partner likeliest(double sign) const {
    Partner best{-INFINITY, 0};
    for (Index j = lane(); j < block.other_count; j += kWarp) {
      const Partner own{sign * bound(j, sign), j};
      if (own.farther_than(best)) best = own;
    }
    for (int gap = kWarp / 2; gap > 0; gap /= 2) {
      const Partner other{__shfl_xor_sync(kAllLanes, best.distance, gap),
                          __shfl_xor_sync(kAllLanes, best.row, gap)};
      if (other.farther_than(best)) best = other;
    }
    return best;
  }

  /// Has the whole warp call visit(j) for each place that passes the test.
  template <class Test, class Visit>
  __device__ void each_passing(Test test, Visit visit) const {
    for (Index first = 0; first < block.other_count; first += kWarp) {
      const Index j = first + lane();
      unsigned passing = __ballot_sync(kAllLanes, j < block.other_count && test(j));
      for (; passing != 0; passing &= passing - 1) visit(first + __ffs(passing) - 1);
    }
  }
};

__global__ void nearer_kernel(Index first_block, Comparison block, double* nearest) {
  const RowSearch search{block, warp_number(first_block)};
  if (search.i >= block.count) return;
  double limit = nearest[search.i];
  const Partner likeliest = search.likeliest(-1);
  if (-likeliest.distance >= limit) return;
  const auto measure = [&](Index j) { limit = fmin(limit, search.distance(j)); };
  measure(likeliest.row);
  search.each_passing([&](Index j) { return j != likeliest.row && search.bound(j, -1) < limit; },
                      measure);
  if (lane() == 0) nearest[search.i] = limit;
}

__global__ void farther_kernel(Index first_block, Comparison block, Partner* farthest) {
  const RowSearch search{block, warp_number(first_block)};
  if (search.i >= block.count) return;
  Partner best = farthest[search.i];
  const Partner likeliest = search.likeliest(1);
  if (likeliest.distance < best.distance) return;
  const auto measure = [&](Index j) {
    const Partner own{search.distance(j), block.others[j]};
    if (own.farther_than(best)) best = own;
  };
  measure(likeliest.row);
  search.each_passing(
      [&](Index j) { return j != likeliest.row && search.bound(j, 1) >= best.distance; }, measure);
  if (lane() == 0) farthest[search.i] = best;
}

__global__ void close_kernel(Index first_block, Comparison block, Index first, const double* limits,
                             ClosePair* pairs, Index room, unsigned long long* count) {
  const RowSearch search{block, warp_number(first_block)};
  if (search.i >= block.count) return;
  const Index own = first + search.i;
  const double limit = limits[own];
  const auto list = [&](Index j) {
    const double distance = search.distance(j);
    if (lane() != 0 || distance >= limit) return;
    const auto place = static_cast<Index>(atomicAdd(count, 1ULL));
    if (place < room) pairs[place] = {static_cast<int>(own), static_cast<int>(j), distance};
  };
  search.each_passing([&](Index j) { return j != own && search.bound(j, -1) < limit; }, list);
}

}  // namespace

void squared_lengths(Queue& queue, MatrixView x, double* out) {
  launch(queue, warp_for_each(x.rows, x.cols), lengths_kernel, x, out);
}

void gather_rows(Queue& queue, MatrixView x, const Index* rows, Index count, double* out) {
  launch(queue, warp_for_each(count, 2 * x.stride), gather_kernel, x, rows, count, out);
}

void find_nearer(Queue& queue, const Comparison& block, double* nearest) {
  launch(queue, grid_of(block), nearer_kernel, block, nearest);
}

void find_farther(Queue& queue, const Comparison& block, Partner* farthest) {
  launch(queue, grid_of(block), farther_kernel, block, farthest);
}

void list_close_pairs(Queue& queue, const Comparison& block, Index first, const double* limits,
                      ClosePair* pairs, Index room, unsigned long long* count) {
  launch(queue, grid_of(block), close_kernel, block, first, limits, pairs, room, count);
}

}  // namespace overtone::cuda
