#include "backend/cuda/pls_workspace.h"

#include <deque>

#include "backend/cuda/lockstep.h"
#include "backend/pls_cost.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

constexpr Index kSmallestBudget = Index{1} << 16;
constexpr std::size_t kGroupsAtOnce = 4;
constexpr Index kDualGroupFits = 20000;

}  // namespace

Workspace::Workspace(const PlsProblem& problem)
    : problem_(problem), queue_(Context{}), budget_(memory_limit() / 32) {}

void Workspace::run(const Context& context, Form form, Outputs outputs, Jobs jobs) {
  const OnOurGpu selected;
  queue_.set_context(context);
  if (!resident_) resident_.emplace(queue_, problem_);
  if (!has_room_for(form)) {
    // The engine will pose them again in the Data form, which needs no more than a slab of X.
    for (Job* job : jobs) job->lost = 1;
    return;
  }

  std::deque<std::unique_ptr<JobGroup>> running;
  const auto deliver_down_to = [&](std::size_t count) {
    for (; running.size() > count; running.pop_front()) running.front()->deliver();
  };
  while (!jobs.empty()) {
    deliver_down_to(kGroupsAtOnce - 1);
    try {
      running.push_back(start_group(form, outputs, jobs));
      jobs = jobs.subspan(running.back()->jobs().size());
    } catch (const OutOfMemory&) {
      if (running.empty() && budget_ <= kSmallestBudget) throw;
      if (running.empty()) budget_ /= 2;
      deliver_down_to(0);
    }
  }
  deliver_down_to(0);
}

bool Workspace::has_room_for(Form form) {
  if (form == Form::kDual && resident_->slabs().streamed()) return false;
  try {
    if (form == Form::kGram) resident_->grams();
    if (form == Form::kDual && !dual_) dual_.emplace(queue_, *resident_);
  } catch (const OutOfMemory&) {
    return false;
  }
  return true;
}

std::unique_ptr<JobGroup> Workspace::start_group(Form form, Outputs outputs, Jobs jobs) {
  const TestedSets* tested = outputs.errors || outputs.predictions ? &resident_->tested() : nullptr;
  const Index fits = form == Form::kDual ? kDualGroupFits : kGpuGroupFits;
  jobs = jobs.first(JobGroup::how_many(problem_, tested, outputs, jobs, fits, budget_));
  auto group = std::make_unique<JobGroup>(queue_, problem_, tested, outputs, jobs);
  if (form == Form::kDual) {
    dual_->run(*group);
  } else {
    run_in_lockstep(form, outputs, *group);
  }
  group->pool();
  return group;
}

void Workspace::run_in_lockstep(Form form, Outputs outputs, JobGroup& group) {
  const FitLayout layout =
      make_layout(problem_, form, outputs, group.length(), group.view_length());
  const FitList list(problem_, group.jobs());
  const std::span fits(list.fits());

  const Index bytes = std::ssize(fits) * Lockstep::bytes_per_fit(*resident_, form, layout);
  const Index size = ceil_div(std::ssize(fits), ceil_div(bytes, budget_));
  for (Index first = 0; first < std::ssize(fits); first += size) {
    Lockstep chunk(*resident_, form, layout, group,
                   fits.subspan(first, std::min(size, std::ssize(fits) - first)));
    chunk.fit();
    if (group.tested() != nullptr) chunk.test();
    if (outputs.models) chunk.export_models();
  }
}

}  // namespace overtone::cuda
