#include "backend/webgpu/pls_workspace.h"

#include "backend/webgpu/blas.h"
#include "core/real.h"

namespace overtone::webgpu {

void Workspace::run(const Context& context, Form form, Outputs outputs, Jobs jobs) {
  gpu().precision_of(ElementType::kFloat64);
  if (!resident_) resident_.emplace(context, problem_);
  const FitShape shape(*resident_, form, outputs, jobs);
  FitResults results(problem_, outputs, jobs);
  Commands commands(context);
  if (form == Form::kGram && resident_->grams(commands) == nullptr) {
    // The engine will pose them again in the Data form.
    for (Job* job : jobs) job->lost = 1;
    return;
  }
  if (form == Form::kData) resident_->slabs(commands);
  // With all of a job's fits in one round, its columns travel once.
  std::vector<FitRef> ordered = results.list().fits();
  const Index together = std::max<Index>(most_fits(shape) / problem_.plan.size(), kTileSide);
  std::ranges::stable_sort(ordered, {}, [&](FitRef fit) { return fit.job / together; });
  for (std::span<const FitRef> fits(ordered); !fits.empty();) {
    try {
      fits = fits.subspan(run_some(commands, shape, jobs, fits, results));
    } catch (const OutOfMemory&) {
      if (budget_ < 8 * shape.values()) throw;
      budget_ /= 2;
    }
  }
  results.pool();
}

Index Workspace::most_fits(const FitShape& shape) const {
  const auto brief = static_cast<Index>(longest_launch() / real(problem_.x.cols * shape.products));
  const Index wanted = std::max<Index>(std::min(budget_ / (8 * shape.values()), brief), 1);
  const Index most = std::min(wanted, most_bound_bytes() / (8 * shape.widest()));
  return most - (most > problem_.plan.size() ? most % problem_.plan.size() : 0);
}

Index Workspace::run_some(Commands& commands, const FitShape& shape, Jobs jobs,
                          std::span<const FitRef> fits, FitResults& results) {
  const Index bound = most_bound_bytes();
  const Index most = std::min(most_fits(shape), std::ssize(fits));
  FitTables tables(*resident_, shape.form, results.tests(), std::ssize(jobs));
  Index count = 0;
  // No fit adds much more to the tables than the first, which brings a job and a split.
  for (Index first = 0; count < most && tables.bytes() + 2 * first <= bound; ++count) {
    tables.add(fits[count], jobs[fits[count].job]->variant);
    if (count == 0) first = tables.bytes();
  }
  if (count == 0 || tables.bytes() > bound) throw Lacking("room for so large a fit");
  run_in_lockstep(commands, *resident_, shape, tables, fits.first(count), results);
  return count;
}

}  // namespace overtone::webgpu
