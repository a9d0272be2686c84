// Predictions for held-out rows. A warp multiplies a tile of rows by one fit's rotations, reading
// only the columns that the fit uses, and sums the scores into predictions without storing them.

#include "backend/cuda/mma.cuh"
#include "backend/cuda/pls_kernels.h"

namespace overtone::cuda {
namespace {

constexpr int kWarps = 2;
constexpr int kThreads = kWarps * kWarp;

// Four lanes share each of kRows rows, and each takes kCounts consecutive components of a pass.
constexpr int kRows = kTileRows / 8;
constexpr int kCounts = 4;
constexpr int kPass = 4 * kCounts;

/// One fit and one response, on one tile.
template <bool kTransposed>
class TileTest {
 public:
  __device__ TileTest(const DeviceProblem& problem, const FitChunk& chunk, const TestedRows& tested,
                      Index fit, Index tile, int response)
      : problem_(problem),
        chunk_(chunk),
        tested_(tested),
        job_(chunk.jobs[chunk.fits[fit].job]),
        moments_(problem.moments_of(chunk.fits[fit].split)),
        memory_(chunk.memory_of(fit)),
        components_(chunk.statuses[fit].components),
        response_(response),
        tile_number_(tile),
        count_(static_cast<int>(tested.tiles[tile].count)) {}

  __device__ void run() const {
    double latest[kRows];
    for (double& value : latest) value = moments_.y_mean()[job_.task.first_response + response_];
    for (int first = 0; first < chunk_.layout.components; first += kPass) {
      double scores[kRows / 2][2][4] = {};
      if (first < components_) multiply(first, scores);
      predict(first, scores, latest);
    }
  }

 private:
  static __device__ int quad() { return threadIdx.x % kWarp / 4; }
  static __device__ int member() { return threadIdx.x % 4; }
  __device__ const RowTile& tile() const { return tested_.tiles[tile_number_]; }
  __device__ Index row_number(int i) const {
    return tested_.rows[tile().first + min(tile_row(i), count_ - 1)];
  }
  /// Rows, columns and components are all dealt to the fragments so that a lane's are neighbours.
  static __device__ int tile_row(int i) { return i / 2 * 16 + 2 * quad() + i % 2; }

  /// Where the lane's rows lie, and how to read a column of them.
  class Rows {
   public:
    __device__ explicit Rows(const TileTest& test)
        : starts_{test.tested_.columns + test.tile().first + tile_row(0)},
          column_stride_(test.tested_.count),
          count_(test.count_) {
      const MatrixView& x = test.problem_.x;
#pragma unroll
      for (int i = 0; i < kRows && !kTransposed; ++i) {
        starts_[i] = x.data + test.row_number(i) * x.stride;
      }
    }

    /// Fragments wholly past the tile's end are left as they are.
    __device__ void read(unsigned column, double2 (&pairs)[kRows / 2]) const {
      const auto* own = reinterpret_cast<const double2*>(starts_[0] + column * column_stride_);
#pragma unroll
      for (int m = 0; m < kRows / 2; ++m) {
        if (m > 0 && 16 * m >= count_) continue;
        pairs[m] =
            kTransposed ? own[8 * m] : double2{starts_[2 * m][column], starts_[2 * m + 1][column]};
      }
    }

   private:
    const double* starts_[kRows];
    Index column_stride_;
    int count_;
  };

  __device__ void multiply(int first, double (&scores)[kRows / 2][2][4]) const {
    const Rows rows(*this);
    const int component = first + quad() / 2 * kCounts + quad() % 2;
    const int stride = chunk_.layout.stride;
    const double* start = memory_ + chunk_.layout.rotations + Index{component} * stride;
    const auto* rotations = reinterpret_cast<const double2*>(start) + member();
    const auto* columns = reinterpret_cast<const uint2*>(job_.task.columns) + member();
    const double* offset = moments_.offset();
    const bool exists[2] = {component < components_, component + 2 < components_};
    const int pairs = job_.task.length / 2;
    for (int j = 3 * member(); j + member() < pairs; j += 16) {
      if (exists[0]) prefetch(rotations + j);
      if (exists[1]) prefetch(rotations + stride + j);
    }

    double2 a[2][kRows / 2] = {};
    double2 b[2] = {};
    double means[2] = {};
    uint2 own = *columns;
#pragma unroll 1
    for (int left = pairs; left > 0; left -= 4, rotations += 4) {
      if (exists[0]) b[0] = rotations[0];
      if (exists[1]) b[1] = rotations[stride];
      rows.read(own.x, a[0]);
      rows.read(own.y, a[1]);
      const double2 centre{offset[own.x], offset[own.y]};
      if (left > 4) own = *(columns += 4);
      // Keeps the loads together: the compiler would rather save registers and wait thrice.
      __syncwarp();
#pragma unroll
      for (int h = 0; h < 2; ++h) means[h] += centre.x * b[h].x + centre.y * b[h].y;
#pragma unroll
      for (int m = 0; m < kRows / 2; ++m) {
        if (m > 0 && 16 * m >= count_) break;
        const double fragment[4] = {a[0][m].x, a[0][m].y, a[1][m].x, a[1][m].y};
        multiply_add(scores[m][0], fragment, {b[0].x, b[0].y});
        multiply_add(scores[m][1], fragment, {b[1].x, b[1].y});
      }
    }
    centre_scores(means, scores);
  }

  /// The terms of a component's mean lie across the four lanes that read its rotation.
  static __device__ void centre_scores(double (&means)[2], double (&scores)[kRows / 2][2][4]) {
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      for (int gap = 1; gap < 4; gap *= 2) means[h] += __shfl_xor_sync(kAllLanes, means[h], gap);
#pragma unroll
      for (int c = 0; c < 2; ++c) {
        const double mean = __shfl_sync(kAllLanes, means[h], 4 * (2 * member() + c));
#pragma unroll
        for (int i = 0; i < kRows; ++i) scores[i / 2][h][i % 2 * 2 + c] -= mean;
      }
    }
  }

  /// Each lane goes on from where the one before it ended. Summing strictly in order keeps the
  /// predictions exactly level once a fit has stopped.
  static __device__ void accumulate(const double (&terms)[kCounts], double& latest,
                                    double (&sums)[kCounts]) {
    double start = latest;
#pragma unroll
    for (int turn = 0; turn < 4; ++turn) {
#pragma unroll
      for (int c = 0; c < kCounts; ++c) sums[c] = __dadd_rn(c == 0 ? start : sums[c - 1], terms[c]);
      latest = __shfl_sync(kAllLanes, sums[kCounts - 1], turn, 4);
      if (member() > turn) start = latest;
    }
  }

  __device__ void predict(int first, const double (&scores)[kRows / 2][2][4],
                          double (&latest)[kRows]) const {
    const FitLayout& layout = chunk_.layout;
    const int own = first + kCounts * member();
    double loadings[kCounts];
#pragma unroll
    for (int c = 0; c < kCounts; ++c) {
      const Index at = layout.y_loadings + Index{own + c} * layout.responses + response_;
      loadings[c] = own + c < components_ ? memory_[at] : 0;
    }

    double references[kRows];
    double weights[kRows];
    const double* y = problem_.y.data + job_.task.first_response + response_;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const Index row = row_number(i);
      references[i] = y[row * problem_.y.stride];
      weights[i] = problem_.sample_weight != nullptr ? problem_.sample_weight[row] : 1;
    }

    // The last entry is for the count of components at which the pass began.
    double errors[kCounts + 1] = {};
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (i / 2 * 16 >= count_) break;
      double terms[kCounts];
      double sums[kCounts];
#pragma unroll
      for (int c = 0; c < kCounts; ++c) {
        terms[c] = loadings[c] * scores[i / 2][c / 2][i % 2 * 2 + c % 2];
      }
      const double before = latest[i];
      accumulate(terms, latest[i], sums);
      if (tile_row(i) >= count_) continue;

      const double predicted[] = {sums[0], sums[1], sums[2], sums[3], before};
      write(chunk_.results.predictions, job_.prediction_shift + tile().position + tile_row(i), own,
            predicted);
#pragma unroll
      for (int c = 0; c <= kCounts; ++c) {
        errors[c] += weights[i] * (references[i] - predicted[c]) * (references[i] - predicted[c]);
      }
    }
    for (double& error : errors) error = warp_sum(error, 4);
    if (quad() == 0)
      write(chunk_.results.tile_errors, job_.error_shift + tile_number_, own, errors);
  }

  /// Stores a lane's share of a curve, if such results are wanted.
  __device__ void write(double* results, Index row, int own,
                        const double (&values)[kCounts + 1]) const {
    if (results == nullptr) return;
    const FitLayout& layout = chunk_.layout;
    double* curve = results + (row * layout.responses + response_) * (layout.components + 1);
    if (own == 0) curve[0] = values[kCounts];
#pragma unroll
    for (int c = 0; c < kCounts; ++c) {
      if (own + c < layout.components) curve[own + c + 1] = values[c];
    }
  }

  const DeviceProblem& problem_;
  const FitChunk& chunk_;
  const TestedRows& tested_;
  const DeviceJob& job_;
  Moments moments_;
  const double* memory_;
  int components_;
  int response_;
  Index tile_number_;
  int count_;
};

// Neighbouring warps take different fits to the same tile, and so share its rows in cache.
template <bool kTransposed>
__global__ void __launch_bounds__(kThreads, kTransposed ? 6 : 4)
    test_kernel(Index first_block, const __grid_constant__ DeviceProblem problem,
                const __grid_constant__ FitChunk chunk, const __grid_constant__ TestedRows tested,
                TestList list) {
  Index pair = warp_number(first_block);
  const auto response = static_cast<int>(take_coordinate(pair, chunk.layout.responses));
  if (pair >= list.pairs) return;
  const Index number = count_below(list.run_starts, list.run_count, pair + 1) - 1;
  const FitRun run = list.runs[number];
  Index tile = pair - list.run_starts[number];
  const Index fit = run.first + take_coordinate(tile, run.count);
  tile += tested.split_starts[run.split];
  if constexpr (!kTransposed) {
    const Index row = tested.rows[tested.tiles[tile].first];
    if (row < problem.first_row || row >= problem.last_row) return;
  }
  TileTest<kTransposed>(problem, chunk, tested, fit, tile, response).run();
}

__global__ void transpose_kernel(Index first_block, MatrixView x, const Index* rows, Index count,
                                 double* columns) {
  Index j = (first_block + blockIdx.x) * kThreads + threadIdx.x;
  const Index i = take_coordinate(j, count);
  if (j < x.cols) columns[j * count + i] = x.data[rows[i] * x.stride + j];
}

}  // namespace

void transpose_rows(Queue& queue, MatrixView x, const Index* rows, Index count, double* columns) {
  launch(queue, {ceil_div(count * x.cols, kThreads), kThreads, 5 * kThreads * kAccessWork},
         transpose_kernel, x, rows, count, columns);
}

void test_fits(Queue& queue, const DeviceProblem& problem, const FitChunk& chunk, TestedRows tested,
               TestList list) {
  const FitLayout& layout = chunk.layout;
  launch(queue,
         {ceil_div(list.pairs * layout.responses, kWarps), kThreads,
          Index{3} * kWarps * kTileRows * layout.stride * round_up(layout.components, kPass)},
         tested.columns != nullptr ? test_kernel<true> : test_kernel<false>, problem, chunk, tested,
         list);
}

}  // namespace overtone::cuda
