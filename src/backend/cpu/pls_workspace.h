#pragma once

#include <optional>

#include "backend/backend.h"
#include "backend/cpu/pls_forms.h"

namespace overtone::cpu {

class Workspace final : public PlsWorkspace {
 public:
  explicit Workspace(const PlsProblem& problem) : problem_(problem) {}

  void run(const Context& context, Form form, Outputs outputs, Jobs jobs) override {
    if (!moments_) moments_.emplace(context, problem_);
    FitResults results(problem_, outputs, jobs);
    const Run run{context, kernels(context), problem_, *moments_, results};
    if (form == Form::kGram) {
      if (!grams_) grams_.emplace(context, problem_);
      run_gram_form(run, *grams_);
    } else if (form == Form::kDual) {
      run_dual_form(run, jobs);
    } else {
      run_data_form(run, jobs);
    }
    results.pool();
  }

 private:
  const PlsProblem& problem_;
  std::optional<SplitMoments> moments_;
  std::optional<SplitGrams> grams_;
};

}  // namespace overtone::cpu
