#include "backend/cuda/pls_kernels.h"
#include "backend/cuda/team.cuh"
#include "backend/pls_recursion.h"

namespace overtone::cuda {
namespace {

constexpr int kBlockTeam = 256;
constexpr int kWarpTeams = 2;

__host__ __device__ constexpr int block_threads(int team) {
  return team == kWarp ? kWarpTeams * kWarp : team;
}

/// One fit, for the length of a kernel.
template <int kThreads>
class Step {
 public:
  __device__ Step(const DeviceProblem& problem, const FitChunk& chunk, Index fit, FitStatus status)
      : problem_(problem),
        chunk_(chunk),
        fit_(fit),
        ref_(chunk.fits[fit]),
        task_(chunk.jobs[ref_.job].task),
        status_(status) {}

  __device__ void begin() {
    recursion().begin(problem_.moments_of(ref_.split));
    publish();
  }

  __device__ void advance() {
    double* z = recursion().product();
    team_.gather(task_.length, task_.width, task_.columns, row_of(chunk_.products), z);
    recursion().advance(chunk_.layout.from_rows
                            ? summed_score_squares()
                            : team_.dot(task_.length, recursion().rotation(), z));
    publish();
  }

 private:
  __device__ PlsRecursion<Team<kThreads>> recursion() {
    return {team_, chunk_.layout, task_, chunk_.memory_of(fit_), status_};
  }
  __device__ double* row_of(double* rows) const { return rows + fit_ * problem_.x.stride; }

  __device__ double summed_score_squares() const {
    double sum[1] = {};
    for (Index part = team_.rank(); part < chunk_.score_parts; part += kThreads) {
      sum[0] += chunk_.score_squares[fit_ * chunk_.score_parts + part];
    }
    team_.total(sum);
    return sum[0];
  }

  /// A fit that has stopped gets a direction of zero, and keeps its row in the products.
  __device__ void publish() {
    const int width = status_.running ? task_.width : 0;
    const double* r = recursion().rotation();
    team_.scatter(width, task_.columns, r, static_cast<int>(problem_.x.stride),
                  row_of(chunk_.directions));
    if (chunk_.layout.from_rows) {
      const double* offset = problem_.moments_of(ref_.split).offset();
      double mean[1] = {};
      for (int j = team_.rank(); j < width; j += kThreads)
        mean[0] += offset[task_.columns[j]] * r[j];
      team_.total(mean);
      if (team_.rank() == 0) chunk_.mean_scores[fit_] = mean[0];
    }
    if (team_.rank() != 0) return;
    chunk_.statuses[fit_] = status_;
    if (status_.running) return;
    atomicMin(chunk_.results.outcomes + ref_.job, status_.lost ? kLost : status_.components);
  }

  const DeviceProblem& problem_;
  const FitChunk& chunk_;
  Index fit_;
  FitRef ref_;
  FitTask task_;
  FitStatus status_;
  Team<kThreads> team_;
};

template <int kThreads, bool kBegin>
__global__ void __launch_bounds__(block_threads(kThreads), kThreads == kWarp ? 10 : 2)
    step_kernel(Index first_block, const __grid_constant__ DeviceProblem problem,
                const __grid_constant__ FitChunk chunk) {
  const Index fit = ((first_block + blockIdx.x) * block_threads(kThreads) + threadIdx.x) / kThreads;
  if (fit >= chunk.count) return;
  if constexpr (kBegin) {
    Step<kThreads>(problem, chunk, fit, {}).begin();
  } else {
    const FitStatus status = chunk.statuses[fit];
    if (status.running) Step<kThreads>(problem, chunk, fit, status).advance();
  }
}

template <bool kBegin>
void step(Queue& queue, const DeviceProblem& problem, const FitChunk& chunk, TeamSize size) {
  const bool warps = size == TeamSize::kWarp;
  const Index fits_per_block = warps ? kWarpTeams : 1;
  launch(queue,
         {ceil_div(chunk.count, fits_per_block), block_threads(warps ? kWarp : kBlockTeam),
          fits_per_block * chunk.layout.size * chunk.layout.responses * kAccessWork},
         warps ? step_kernel<kWarp, kBegin> : step_kernel<kBlockTeam, kBegin>, problem, chunk);
}

}  // namespace

void begin_fits(Queue& queue, const DeviceProblem& problem, const FitChunk& chunk, TeamSize size) {
  step<true>(queue, problem, chunk, size);
}

void advance_fits(Queue& queue, const DeviceProblem& problem, const FitChunk& chunk,
                  TeamSize size) {
  step<false>(queue, problem, chunk, size);
}

}  // namespace overtone::cuda
