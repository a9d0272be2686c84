#pragma once

#include "backend/cuda/forms.h"
#include "backend/cuda/job_group.h"

namespace overtone::cuda {

/// Fits that advance one component at a time, so that each step is one matrix product for all.
class Lockstep {
 public:
  /// `fits` are ordered by split.
  Lockstep(ResidentProblem& problem, Form form, const FitLayout& layout, JobGroup& group,
           std::span<const FitRef> fits);

  static Index bytes_per_fit(const ResidentProblem& problem, Form form, const FitLayout& layout);

  void fit();
  void test();
  void export_models();

 private:
  Queue& queue_;
  ResidentProblem& problem_;
  Form form_;
  Jobs jobs_;
  std::span<const FitRef> fits_;
  Buffer<double> memory_;
  Buffer<FitStatus> statuses_;
  Buffer<FitRef> device_fits_;
  FitRuns runs_;
  FitChunk chunk_;
  // For the TestList.
  Buffer<Index> run_starts_;
  Index pairs_ = 0;
};

}  // namespace overtone::cuda
