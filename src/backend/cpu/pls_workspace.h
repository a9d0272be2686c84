#pragma once

#include <optional>

#include "backend/backend.h"
#include "backend/cpu/row_kernel.h"
#include "backend/pls_cost.h"

namespace overtone::cpu {

class Workspace final : public PlsWorkspace {
 public:
  explicit Workspace(const PlsProblem& problem) : problem_(problem) {}

  void run(const Context& context, Form form, Outputs outputs, Jobs jobs) override {
    if (!moments_) moments_.emplace(context, problem_);
    // A few at a time, so that their columns and errors stay in cache from first use to pooling.
    const std::size_t round = kJobsPerThread * context.thread_count();
    for (std::size_t first = 0; first < jobs.size(); first += round) {
      run_round(context, form, outputs, jobs.subspan(first, std::min(round, jobs.size() - first)));
    }
  }

 private:
  static constexpr std::size_t kJobsPerThread = 384;

  void run_round(const Context& context, Form form, Outputs outputs, Jobs jobs) {
    FitResults results(problem_, outputs, jobs);
    if (!panels_ && results.tests() && form != Form::kDual && PlsCosts::packs_folds(problem_)) {
      panels_.emplace(context, problem_);
    }
    const HeldOutPanels* panels = panels_ && results.tests() ? &*panels_ : nullptr;
    const Run run{context, kernels(context), problem_, *moments_, panels, results};
    if (form == Form::kGram) {
      if (!grams_) grams_.emplace(context, problem_);
      run_gram_form(run, *grams_);
    } else if (form == Form::kDual) {
      run_dual_form(run, row_kernels_, jobs);
    } else {
      run_data_form(run, jobs);
    }
    results.pool();
  }

  const PlsProblem& problem_;
  std::optional<SplitMoments> moments_;
  std::optional<SplitGrams> grams_;
  std::optional<HeldOutPanels> panels_;
  RowKernels row_kernels_;
};

}  // namespace overtone::cpu
