#pragma once

#include "backend/cuda/resident_problem.h"

namespace overtone::cuda {

/// Jobs whose descriptions and results are on the GPU together. Each group has a queue of its own,
/// so the host can prepare or deliver one while the GPU works on others.
class JobGroup {
 public:
  /// Its work follows that in `shared`. `tested` is null if nothing is to be tested.
  JobGroup(const Queue& shared, const PlsProblem& problem, const TestedSets* tested,
           Outputs outputs, Jobs jobs);

  /// How many jobs from the front of the list make a group of about so many fits and at most so
  /// many bytes; at least one.
  static Index how_many(const PlsProblem& problem, const TestedSets* tested, Outputs outputs,
                        Jobs jobs, Index enough_fits, Index bytes);

  Queue& queue() { return queue_; }
  const TestedSets* tested() const { return tested_; }
  Jobs jobs() const { return jobs_; }
  const DeviceJob* device_jobs() const { return device_jobs_.data(); }
  GroupResults results() const {
    return {tile_errors_.data(), predictions_.data(), outcomes_.data()};
  }
  /// The longest of the jobs' vectors, with their padding.
  Index length() const { return length_; }
  Index view_length() const { return view_length_; }

  /// Queues the pooling of errors, which must follow all the fits.
  void pool();
  /// Waits for the results and hands them to the jobs.
  void deliver();

 private:
  Queue queue_;
  const PlsProblem& problem_;
  const TestedSets* tested_;
  Outputs outputs_;
  Jobs jobs_;
  Index length_ = 0;
  Index view_length_ = 0;
  Buffer<std::byte> arrays_;
  Buffer<DeviceJob> device_jobs_;
  Buffer<double> tile_errors_;
  Buffer<double> errors_;
  Buffer<double> predictions_;
  Buffer<int> outcomes_;
};

}  // namespace overtone::cuda
