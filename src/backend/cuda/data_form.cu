#include "backend/cuda/launch.cuh"
#include "backend/cuda/pls_kernels.h"

namespace overtone::cuda {
namespace {

constexpr int kThreads = 256;

// A thread of a sweep holds kPairs pairs of columns, from kRows rows at a time.
constexpr int kPairs = 4;
constexpr int kRows = 4;
constexpr int kMostSweepThreads = kWidestSweep / (2 * kPairs);

int sweep_threads(MatrixView x) {
  return static_cast<int>(round_up(ceil_div(x.stride, 2 * kPairs), kWarp));
}

__global__ void row_weights_kernel(Index first_block, DeviceProblem problem, const FitRun* runs,
                                   double* weights) {
  const TrainingRows& training = problem.training;
  Index run = first_block + blockIdx.x;
  const Index tile = take_coordinate(run, tiles_of(problem.x.rows, kThreads));
  const Index split = runs[run].split;
  const Index i = training.set_starts[training.first_set(split)] + tile * kThreads + threadIdx.x;
  if (i >= training.set_starts[training.last_set(split)]) return;
  const Index row = training.rows[i];
  if (training.fold_of_row != nullptr && training.holds_out(split, training.fold_of_row[row]))
    return;
  weights[run * problem.x.rows + row] = training.weights[i];
}

__global__ void weigh_kernel(Index first_block, FitChunk chunk, FitWeights weights, Index rows,
                             double* scores, Index stride) {
  Index fit = first_block + blockIdx.x;
  const Index part = take_coordinate(fit, chunk.score_parts);
  const Index length = tiles_of(rows, chunk.score_parts);
  const Index last = min(rows, (part + 1) * length);
  const double* __restrict__ weight = weights.of(fit);
  double* __restrict__ own = scores + fit * stride;
  const double mean = chunk.mean_scores[fit];
  double squares[1] = {};
#pragma unroll 4
  for (Index i = part * length + threadIdx.x; i < last; i += blockDim.x) {
    const double score = own[i] - mean;
    const double weighted = weight[i] * score;
    own[i] = weighted;
    squares[0] += weighted * score;
  }
  block_sums(squares);
  if (threadIdx.x == 0) chunk.score_squares[fit * chunk.score_parts + part] = squares[0];
}

__global__ void add_kernel(Index first_block, double* total, const double* part, Index size) {
  const Index i = (first_block + blockIdx.x) * kThreads + threadIdx.x;
  if (i < size) total[i] += part[i];
}

/// A thread's columns of one row. Those past `size` read as zero.
struct RowShare {
  __device__ static int column(int pair) { return 2 * (pair * blockDim.x + threadIdx.x); }

  __device__ void load(const double* row, Index size) {
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      pairs[i] = column(i) < size ? *reinterpret_cast<const double2*>(row + column(i)) : double2{};
    }
  }
  __device__ void store(double* row, Index size) const {
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      if (column(i) < size) *reinterpret_cast<double2*>(row + column(i)) = pairs[i];
    }
  }
  __device__ double dot(const RowShare& other) const {
    double sum = 0;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      sum = fma(pairs[i].x, other.pairs[i].x, fma(pairs[i].y, other.pairs[i].y, sum));
    }
    return sum;
  }
  __device__ void add(double factor, const RowShare& other) {
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      pairs[i].x += factor * other.pairs[i].x;
      pairs[i].y += factor * other.pairs[i].y;
    }
  }

  double2 pairs[kPairs] = {};
};

// Rows stay in registers between their scores and their share of X't, so x is read only once.
__global__ void __launch_bounds__(kMostSweepThreads)
    sweep_kernel(Index first_block, MatrixView x, FitChunk chunk, FitWeights weights,
                 double* slices) {
  Index slice = first_block + blockIdx.x;
  const Index fit = take_coordinate(slice, chunk.count);
  const Index length = tiles_of(x.rows, chunk.score_parts);
  const Index last = chunk.statuses[fit].running ? min(x.rows, (slice + 1) * length) : 0;
  const double* weight = weights.of(fit);
  const double mean = chunk.mean_scores[fit];
  RowShare direction;
  direction.load(chunk.directions + fit * x.stride, x.stride);

  RowShare product;
  double squares = 0;
  for (Index top = slice * length; top < last; top += kRows) {
    RowShare rows[kRows];
    double scores[kRows];
    double own_weights[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      rows[i].load(x.data + (top + i) * x.stride, top + i < last ? x.stride : 0);
      own_weights[i] = top + i < last ? weight[top + i] : 0;
    }
#pragma unroll
    for (int i = 0; i < kRows; ++i) scores[i] = rows[i].dot(direction);
    block_sums(scores);
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const double weighted = own_weights[i] * (scores[i] - mean);
      product.add(weighted, rows[i]);
      squares += weighted * (scores[i] - mean);
    }
  }
  product.store(slices + (slice * chunk.count + fit) * x.stride, x.stride);
  if (threadIdx.x == 0) chunk.score_squares[fit * chunk.score_parts + slice] = squares;
}

}  // namespace

void write_row_weights(Queue& queue, const DeviceProblem& problem, const FitRun* runs, Index count,
                       double* weights) {
  launch(queue, {count * ceil_div(problem.x.rows, kThreads), kThreads, 4 * kThreads * kAccessWork},
         row_weights_kernel, problem, runs, weights);
}

void weigh_scores(Queue& queue, const FitChunk& chunk, FitWeights weights, Index rows,
                  double* scores, Index stride) {
  const Index length = ceil_div(rows, chunk.score_parts);
  const Index threads = std::min<Index>(round_up(ceil_div(length, 8), kWarp), kThreads);
  launch(queue,
         {chunk.count * chunk.score_parts, static_cast<int>(threads), 2 * length * kAccessWork},
         weigh_kernel, chunk, weights, rows, scores, stride);
}

void add_to(Queue& queue, double* total, const double* part, Index size) {
  launch(queue, {ceil_div(size, kThreads), kThreads, 3 * kThreads * kAccessWork}, add_kernel, total,
         part, size);
}

Index sweep_slices(MatrixView x) {
  const Index resident = gpu().processors * (kMostSweepThreads / sweep_threads(x));
  return std::min(resident, ceil_div(x.rows, 4 * kRows));
}

void sweep_rows(Queue& queue, MatrixView x, const FitChunk& chunk, FitWeights weights,
                double* slices) {
  launch(queue,
         {chunk.count * chunk.score_parts, sweep_threads(x),
          ceil_div(x.rows, chunk.score_parts) * x.stride * kAccessWork},
         sweep_kernel, x, chunk, weights, slices);
}

}  // namespace overtone::cuda
