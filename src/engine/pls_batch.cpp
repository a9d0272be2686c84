#include "engine/pls_batch.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "engine/pls_checks.h"
#include "engine/pls_runner.h"

namespace overtone {
namespace {

/// About 128 MB.
constexpr Index kBlockValues = Index{1} << 24;
constexpr Index kGrain = 128;

/// How many jobs fill a block with their columns and errors, if each uses every column and split.
Index block_size(const PlsProblem& problem) {
  Index values = 64 + problem.x.cols + problem.plan.bin_count() * problem.errors_per_part();
  for (Index s = 0; s < problem.plan.size(); ++s) {
    values += problem.plan.part_count(s) * problem.errors_per_part();
  }
  return std::clamp<Index>(kBlockValues / values, 1, 16384);
}

/// Makes room for the predictions and models of as many leading jobs as fill a quarter of a block,
/// and returns those jobs.
std::span<Job> make_room(const PlsProblem& problem, Outputs outputs, std::span<Job> jobs) {
  if (!outputs.predictions && !outputs.models) return jobs;
  Index values = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Variant& variant = jobs[i].variant;
    const Index fits = outputs.models ? variant.last_split - variant.first_split : 0;
    Index rows = 0;
    for (Index s = variant.first_split; outputs.predictions && s < variant.last_split; ++s) {
      rows += problem.plan.test_count(s);
    }
    values +=
        rows * problem.errors_per_part() + fits * 3 * problem.curve_length() * variant.width();
    if (i > 0 && values > kBlockValues / 4) return jobs.first(i);
    jobs[i].fits.resize(fits);
    if (outputs.predictions) jobs[i].predictions = Matrix::unset(rows, problem.errors_per_part());
  }
  return jobs;
}

/// Entry s is the weight of the rows tested by the splits before s.
Vector tested_weights(const PlsProblem& problem) {
  Vector totals{0};
  for (Index s = 0; s < problem.plan.size(); ++s) {
    totals.push_back(totals.back());
    for (const Index row : problem.plan.test_rows(s)) {
      totals.back() += problem.sample_weight.empty() ? 1 : problem.sample_weight[row];
    }
  }
  return totals;
}

}  // namespace

PlsBatch::PlsBatch(const Context& context, PlsProblem problem)
    : context_(context), problem_(std::move(problem)) {
  check_problem(problem_);
  runner_ = std::make_unique<PlsRunner>(context_, problem_);
}

PlsBatch::~PlsBatch() = default;

void PlsBatch::run(Index count, Outputs outputs, const Describe& describe, const Collect& collect,
                   Progress progress) {
  const Index errors_per_job = problem_.plan.bin_count() * problem_.errors_per_part();
  const Index most = block_size(problem_);
  for (Index start = 0; start < count;) {
    const Index size = std::min(count - start, most);
    std::vector<Job> jobs(size);
    Storage errors(outputs.errors ? size * errors_per_job : 0);
    parallel_ranges(context_, size, kGrain, [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        jobs[i].variant.last_split = problem_.plan.size();
        describe(start + i, jobs[i].variant);
        check_variant(problem_, jobs[i].variant, start + i);
        if (outputs.errors) jobs[i].errors = errors.data() + i * errors_per_job;
        jobs[i].components = problem_.components;
      }
    });
    for (std::span<Job> waiting = jobs; !waiting.empty();) {
      // Few enough to show progress. Results do not depend on which jobs run together.
      const Index limit = progress.task.empty() ? most : runner_->jobs_per_second(outputs, waiting);
      const std::span<Job> ready =
          make_room(problem_, outputs, waiting.first(std::min(limit, std::ssize(waiting))));
      runner_->run(outputs, ready);
      parallel_ranges(context_, std::ssize(ready), outputs.models ? 1 : kGrain,
                      [&](Index first, Index last) {
                        for (Index i = first; i < last; ++i) {
                          collect(start + i, ready[i]);
                          ready[i] = {};
                        }
                      });
      waiting = waiting.subspan(ready.size());
      start += std::ssize(ready);
      progress.report(context_, static_cast<double>(start) / static_cast<double>(count));
    }
  }
}

Matrix PlsBatch::rmse(Index count, const Describe& describe, Progress progress) {
  const Index length = problem_.curve_length();
  const Index curves = problem_.plan.bin_count() * problem_.responses;
  const Vector weights = tested_weights(problem_);
  Matrix out = Matrix::unset(count, length);
  const auto collect = [&](Index i, const Job& job) {
    const double weight = (weights[job.variant.last_split] - weights[job.variant.first_split]) *
                          static_cast<double>(problem_.responses);
    for (Index a = 0; a < length; ++a) {
      double squares = 0;
      for (Index curve = 0; curve < curves; ++curve) squares += job.errors[curve * length + a];
      out[i][a] = std::sqrt(squares / weight);
    }
  };
  run(count, {.errors = true}, describe, collect, progress);
  return out;
}

std::vector<PlsFit> fit_pls(const Context& context, PlsProblem problem, const Vector& scale) {
  const Index p = problem.x.cols;
  std::vector<PlsFit> fits;
  PlsBatch(context, std::move(problem))
      .run(
          1, {.models = true},
          [&](Index, Variant& variant) {
            variant.use_columns(0, p);
            variant.scale = scale;
          },
          [&](Index, Job& job) { fits = std::move(job.fits); });
  return fits;
}

void use_mask(const bool* mask, Index count, Variant& variant) {
  // NumPy may hold any non-zero byte for true. There are no branches, which a random mask would
  // defeat.
  const auto* flags = reinterpret_cast<const unsigned char*>(mask);
  int total = 0;
  for (int j = 0; j < count; ++j) total += flags[j] != 0 ? 1 : 0;
  variant.columns.resize(total);
  for (int j = 0, kept = 0; kept < total; ++j) {
    variant.columns[kept] = j;
    kept += static_cast<int>(flags[j] != 0);
  }
}

}  // namespace overtone
