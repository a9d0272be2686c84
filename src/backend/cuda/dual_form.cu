// PLS of one response from XX', for so few rows that a block holds the matrix in its registers. The
// block forms it once for a job. Then each warp fits a split, and all share the products with it.
// The recursion is that of the CPU's Dual form.

#include "backend/cuda/dual_form.h"
#include "backend/cuda/mma.cuh"
#include "backend/cuda/transfer.h"
#include "backend/pls_cost.h"
#include "backend/pls_recursion.h"

namespace overtone::cuda {
namespace {

/// A warp holds this many rows of XX'.
constexpr int kStrip = 16;

struct DualLaunch {
  DeviceProblem problem;
  const DeviceJob* jobs;
  const double* columns;
  const double* weights;
  TestedRows tested;
  GroupResults results;
  int components;
  double tolerance;
};

/// A warp's strip of XX'. Rows g and g + 8 of a fragment stand for neighbouring samples, so that
/// one load fetches both.
template <int kWarps>
class KernelStrip {
 public:
  static constexpr int kLength = kStrip * kWarps;
  /// A row for each of eight splits. The padding spreads them over the banks.
  using Vectors = double[8][kLength + 2];

  __device__ KernelStrip(const double* columns, const FitTask& task) {
    for (int first = 0; first < task.width; first += 8) {
      const int low = first + member();
      const auto* left = samples(columns, task.columns[low]);
      const auto* right = samples(columns, task.columns[low + 4]);
      const double2 own_left = low < task.width ? left[8 * warp()] : double2{};
      const double2 own_right = low + 4 < task.width ? right[8 * warp()] : double2{};
      const double own[4] = {own_left.x, own_left.y, own_right.x, own_right.y};
#pragma unroll
      for (int m = 0; m < kWarps; ++m) {
        const double2 a = left[8 * m];
        const double2 b = right[8 * m];
        multiply_add(tiles_[m][0], own, {a.x, b.x});
        multiply_add(tiles_[m][1], own, {a.y, b.y});
      }
#pragma unroll
      for (const double value : own) trace_ = fma(value, value, trace_);
    }
  }

  /// The whole block must ask.
  __device__ double trace() const {
    double sum[1] = {trace_};
    block_sums(sum);
    return sum[0];
  }

  __device__ void multiply(const Vectors& factors, Vectors& products) const {
    double sums[2][4] = {};
#pragma unroll
    for (int m = 0; m < kWarps; ++m) {
      const double* factor = &factors[quad()][kStrip * m + 4 * member()];
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        const double(&tile)[4] = tiles_[m][h];
        multiply_add(sums[h], {tile[0], tile[2], tile[1], tile[3]}, {factor[h], factor[2 + h]});
      }
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      products[2 * member() + i % 2][kStrip * warp() + 2 * quad() + i / 2] =
          sums[0][i] + sums[1][i];
    }
  }

 private:
  __device__ static int warp() { return threadIdx.x / kWarp; }
  __device__ static int quad() { return threadIdx.x % kWarp / 4; }
  __device__ static int member() { return threadIdx.x % 4; }
  __device__ static const double2* samples(const double* columns, int column) {
    return reinterpret_cast<const double2*>(columns + Index{column} * kLength) + quad();
  }

  double tiles_[kWarps][2][4] = {};
  double trace_ = 0;
};

/// Scores and what goes with them. They are apart from the fit, which can then stay in registers.
template <int kLength>
struct Components {
  static constexpr int kShare = (kLength + kWarp - 1) / kWarp;
  double scores[kMostGpuDualComponents][kShare];
  double inverse_squares[kMostGpuDualComponents];
};

/// One split of a job. A lane holds every 32nd row of each vector.
template <int kLength>
class WarpFit {
 public:
  static constexpr int kShare = Components<kLength>::kShare;
  using Share = double[kShare];

  __device__ WarpFit(const DualLaunch& launch, const DeviceJob& job, Index split)
      : launch_(launch), job_(job), split_(split) {
    const DeviceProblem& problem = launch.problem;
    const Moments moments = problem.moments_of(split);
    const int response = job.task.first_response;
    const int rows = static_cast<int>(moments.rows());
    limit_ = response_varies(moments, response)
                 ? min(min(launch.components, job.task.width), rows - 1)
                 : 0;
    inverse_weight_ = 1 / moments.weight();
    mean_weight_ = moments.weight() / rows;
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      const bool real = row(i) < problem.x.rows;
      weights_[i] = real ? launch.weights[split * kLength + row(i)] : 0;
      predictions_[i] = moments.y_mean()[response];
      residuals_[i] = real ? reference(row(i)) - predictions_[i] : 0;
    }
  }

  __device__ int outcome() const { return lost_ ? kLost : count_; }
  __device__ bool running() const { return !lost_ && count_ < limit_; }

  __device__ void propose(double* factor) {
    centre(residuals_);
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      if (row(i) < kLength) factor[row(i)] = weights_[i] * residuals_[i];
    }
  }

  __device__ void advance(const double* product, double trace, Components<kLength>& earlier) {
    Share scores;
    Share weighted;
#pragma unroll
    for (int i = 0; i < kShare; ++i) scores[i] = row(i) < kLength ? product[row(i)] : 0;
    weigh(residuals_, weighted);
    // As if the factor had unit length and XX' unit trace.
    const double unit = rsqrt(dot(weighted, weighted)) / trace;
#pragma unroll
    for (int i = 0; i < kShare; ++i) scores[i] *= unit;
    for (int pass = 0; pass < 2; ++pass) orthogonalise(scores, earlier);
    weigh(scores, weighted);
    const double squares = dot(weighted, scores);
    const double loading = dot(weighted, residuals_) / squares;
    lost_ = !dual_resolves(sqrt(mean_weight_), squares, launch_.tolerance);
    if (lost_) return;
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      residuals_[i] -= loading * scores[i];
      predictions_[i] += loading * scores[i];
      earlier.scores[count_][i] = scores[i];
    }
    earlier.inverse_squares[count_++] = 1 / squares;
  }

  /// Reports the model as it stands, as that of so many components.
  __device__ void test(int components, double* scratch) const {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      if (row(i) < kLength) scratch[row(i)] = predictions_[i];
    }
    __syncwarp();
    const TestedRows& tested = launch_.tested;
    const GroupResults& results = launch_.results;
    const double* sample_weight = launch_.problem.sample_weight;
    const Index length = launch_.components + 1;
    for (Index t = tested.split_starts[split_]; t < tested.split_starts[split_ + 1]; ++t) {
      const RowTile tile = tested.tiles[t];
      double error = 0;
      for (int i = row(0); i < tile.count; i += kWarp) {
        const Index sample = tested.rows[tile.first + i];
        const double miss = reference(sample) - scratch[sample];
        error += (sample_weight != nullptr ? sample_weight[sample] : 1) * miss * miss;
        if (results.predictions == nullptr) continue;
        results.predictions[(job_.prediction_shift + tile.position + i) * length + components] =
            scratch[sample];
      }
      error = warp_sum(error);
      if (results.tile_errors != nullptr && row(0) == 0) {
        results.tile_errors[(job_.error_shift + t) * length + components] = error;
      }
    }
    __syncwarp();
  }

 private:
  __device__ static int row(int i) { return kWarp * i + threadIdx.x % kWarp; }
  __device__ double reference(Index sample) const {
    const MatrixView& y = launch_.problem.y;
    return y.data[sample * y.stride + job_.task.first_response];
  }

  __device__ static double dot(const Share& a, const Share& b) {
    double sum = 0;
#pragma unroll
    for (int i = 0; i < kShare; ++i) sum = fma(a[i], b[i], sum);
    return warp_sum(sum);
  }
  __device__ void weigh(const Share& values, Share& weighted) const {
#pragma unroll
    for (int i = 0; i < kShare; ++i) weighted[i] = weights_[i] * values[i];
  }
  __device__ void centre(Share& values) const {
    const double mean = dot(weights_, values) * inverse_weight_;
#pragma unroll
    for (double& value : values) value -= mean;
  }

  __device__ void orthogonalise(Share& scores, const Components<kLength>& earlier) const {
    centre(scores);
    Share weighted;
    weigh(scores, weighted);
#pragma unroll 2
    for (int k = 0; k < count_; ++k) {
      const double overlap = dot(weighted, earlier.scores[k]) * earlier.inverse_squares[k];
#pragma unroll
      for (int i = 0; i < kShare; ++i) scores[i] -= overlap * earlier.scores[k][i];
    }
  }

  const DualLaunch& launch_;
  const DeviceJob& job_;
  Index split_;
  int limit_;
  int count_ = 0;
  bool lost_ = false;
  double inverse_weight_;
  double mean_weight_;
  Share weights_;
  Share residuals_;
  Share predictions_;
};

template <int kWarps>
__global__ void __launch_bounds__(kWarps* kWarp, 10 / kWarps)
    dual_kernel(Index first_block, const __grid_constant__ DualLaunch launch) {
  using Strip = KernelStrip<kWarps>;
  __shared__ typename Strip::Vectors factors;
  __shared__ typename Strip::Vectors products;
  const Index number = first_block + blockIdx.x;
  const DeviceJob& job = launch.jobs[number];
  const Strip strip(launch.columns, job.task);
  const double trace = strip.trace();
  const int warp = threadIdx.x / kWarp;

  // A product depends on its own factor alone, so those of idle warps may hold anything.
  for (Index first = job.first_split; first < job.last_split; first += kWarps) {
    const bool busy = first + warp < job.last_split;
    WarpFit<Strip::kLength> fit(launch, job, busy ? first + warp : first);
    Components<Strip::kLength> earlier;
    for (int a = 0; a <= launch.components; ++a) {
      if (busy) fit.test(a, factors[warp]);
      if (a == launch.components) break;
      const bool running = busy && fit.running();
      if (running) fit.propose(factors[warp]);
      __syncthreads();
      strip.multiply(factors, products);
      __syncthreads();
      if (running) fit.advance(products[warp], trace, earlier);
    }
    if (busy && threadIdx.x % kWarp == 0)
      atomicMin(launch.results.outcomes + number, fit.outcome());
  }
}

__global__ void pad_columns_kernel(Index first_block, MatrixView x, double* columns) {
  const Index j = first_block + blockIdx.x;
  columns[j * blockDim.x + threadIdx.x] =
      threadIdx.x < x.rows ? x.data[threadIdx.x * x.stride + j] : 0;
}

}  // namespace

DualOperands::DualOperands(Queue& queue, const ResidentProblem& problem)
    : problem_(problem),
      length_(gpu_dual_length(problem.host().x.rows)),
      columns_(queue, problem.host().x.cols * length_) {
  const PlsProblem& host = problem.host();
  Vector weights(host.plan.size() * length_, 0.0);
  for (Index split = 0; split < host.plan.size(); ++split) {
    const Vector own = host.plan.train_weights(split, host.sample_weight);
    std::copy(own.begin(), own.end(), &weights[split * length_]);
  }
  weights_ = upload(queue, weights);
  launch(queue, {host.x.cols, static_cast<int>(length_), 5 * length_ * kAccessWork},
         pad_columns_kernel, problem.device().x, columns_.data());
}

void DualOperands::run(JobGroup& group) const {
  const PlsProblem& host = problem_.host();
  const DualLaunch described{problem_.device(),
                             group.device_jobs(),
                             columns_.data(),
                             weights_.data(),
                             group.tested()->view(),
                             group.results(),
                             static_cast<int>(host.components),
                             host.tolerance};
  const Index work = length_ * length_ * (group.length() + 8 * host.plan.size() * host.components);
  launch(group.queue(),
         {std::ssize(group.jobs()), static_cast<int>(length_ / kStrip * kWarp), work},
         length_ == kShortGpuDual ? dual_kernel<kShortGpuDual / kStrip>
                                  : dual_kernel<kLongGpuDual / kStrip>,
         described);
}

}  // namespace overtone::cuda
