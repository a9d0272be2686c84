#include "backend/cuda/lockstep.h"

#include "backend/cuda/gemm.h"
#include "backend/cuda/transfer.h"
#include "backend/row_sums.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

FitRuns find_runs(Queue& queue, std::span<const FitRef> fits) {
  FitRuns runs;
  for (Index i = 0; i < std::ssize(fits); ++i) {
    if (i == 0 || fits[i].split != fits[i - 1].split || runs.list.back().count == kGemmRows) {
      runs.list.push_back({i, 0, fits[i].split});
    }
    ++runs.list.back().count;
  }
  runs.device = upload(queue, runs.list);
  return runs;
}

/// Warps waste the least, but a few long fits cannot keep the GPU busy with one each.
TeamSize team_size(const ResidentProblem& problem) {
  const bool few = problem.expected_fits() < 8 * gpu().processors;
  return few && problem.host().x.cols > 384 ? TeamSize::kBlock : TeamSize::kWarp;
}

}  // namespace

Lockstep::Lockstep(ResidentProblem& problem, Form form, const FitLayout& layout, JobGroup& group,
                   std::span<const FitRef> fits)
    : queue_(group.queue()),
      problem_(problem),
      form_(form),
      jobs_(group.jobs()),
      fits_(fits),
      memory_(queue_, std::ssize(fits) * layout.size),
      statuses_(queue_, std::ssize(fits)),
      device_fits_(upload(queue_, fits)),
      runs_(find_runs(queue_, fits)),
      chunk_{.layout = layout,
             .jobs = group.device_jobs(),
             .fits = device_fits_.data(),
             .count = std::ssize(fits),
             .memory = memory_.data(),
             .statuses = statuses_.data(),
             .results = group.results()} {
  if (group.tested() == nullptr) return;
  // Sent now, since a copy queued behind the kernels would hold a pinned buffer until they end.
  Indices starts;
  for (const FitRun& run : runs_.list) {
    starts.push_back(pairs_);
    pairs_ += run.count *
              (group.tested()->first_tile(run.split + 1) - group.tested()->first_tile(run.split));
  }
  run_starts_ = upload(queue_, starts);
}

Index Lockstep::bytes_per_fit(const ResidentProblem& problem, Form form, const FitLayout& layout) {
  return (layout.size + 2 * problem.device().x.stride + values_per_fit(problem, form)) *
         Index{sizeof(double)};
}

void Lockstep::fit() {
  const DeviceProblem& device = problem_.device();
  const Buffer<double> directions(queue_, chunk_.count * device.x.stride);
  const Buffer<double> products(queue_, chunk_.count * device.x.stride);
  FitChunk chunk = chunk_;
  chunk.directions = directions.data();
  chunk.products = products.data();
  const auto form = make_products(queue_, problem_, form_, runs_, chunk);
  // Both may be copied out whole, padding included.
  statuses_.fill_bytes(0);
  if (chunk.layout.keep_weights) memory_.fill_bytes(0);

  const TeamSize team = team_size(problem_);
  begin_fits(queue_, device, chunk, team);
  const bool twice = std::ranges::any_of(
      jobs_, [](const Job* job) { return job->variant.rule == Rule::kContribution; });
  const Index steps = (twice ? 2 : 1) * std::min<Index>({chunk.layout.components,
                                                         chunk.layout.stride, device.x.rows});
  for (Index a = 0; a < steps; ++a) {
    form->multiply(queue_);
    advance_fits(queue_, device, chunk, team);
  }
}

void Lockstep::test() {
  problem_.slabs().each(queue_, [&](const Slab& slab) {
    test_fits(queue_, problem_.device().within(slab), chunk_, problem_.tested().view(),
              {runs_.device.data(), run_starts_.data(), runs_.device.size(), pairs_});
  });
}

void Lockstep::export_models() {
  const PlsProblem& problem = problem_.host();
  const FitLayout& layout = chunk_.layout;
  const Matrix memory = download_matrix(queue_, memory_, chunk_.count, layout.size);
  const std::vector<FitStatus> statuses = download(queue_, statuses_);
  const double* moments = problem_.host_moments().data();
  const Index length = moments_at(problem, nullptr).length();
  parallel_for(queue_.context(), chunk_.count, [&](Index i) {
    const FitRef fit = fits_[i];
    Job& job = *jobs_[fit.job];
    job.fits[fit.split - job.variant.first_split] =
        export_fit(problem, job.variant, moments_at(problem, moments + fit.split * length), layout,
                   memory[i], statuses[i].components);
  });
}

}  // namespace overtone::cuda
