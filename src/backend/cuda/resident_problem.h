#pragma once

#include <optional>

#include "backend/cuda/pls_kernels.h"

namespace overtone::cuda {

/// A problem's data on the GPU, and what its fits share. Parts that only some calls need are made
/// when they are first asked for.
class ResidentProblem {
 public:
  ResidentProblem(Queue& queue, const PlsProblem& problem);

  const PlsProblem& host() const { return problem_; }
  const DeviceProblem& device() const { return device_; }
  const Slabs& slabs() const { return slabs_; }
  /// About how many fits a call will ask for. Choices that change the order of sums depend on this,
  /// and never on the fits at hand.
  Index expected_fits() const {
    return std::max<Index>(problem_.expected_variants / problem_.expected_calls, 1) *
           problem_.plan.size();
  }

  /// splits x stride x stride: each split's centred X'X.
  const double* grams();
  const TestedSets& tested();
  /// A copy on the host of every split's block of moments.
  const Vector& host_moments();

 private:
  void make_moments();
  void add_grams(const Slab& slab, double* grams);

  Queue& queue_;
  const PlsProblem& problem_;
  Buffer<double> y_;
  Buffer<double> origin_;
  Slabs slabs_;
  Buffer<double> y_origin_;
  Buffer<double> sample_weight_;
  TrainingSets training_;
  Buffer<double> moments_;
  DeviceProblem device_;
  Buffer<double> grams_;
  std::optional<TestedSets> tested_;
  Vector host_moments_;
};

}  // namespace overtone::cuda
