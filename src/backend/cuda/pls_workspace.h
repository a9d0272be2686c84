#pragma once

#include "backend/backend.h"
#include "backend/cuda/dual_form.h"

namespace overtone::cuda {

/// Cuts a batch into pieces that fit in the GPU's memory. Results do not depend on the cuts.
class Workspace final : public PlsWorkspace {
 public:
  explicit Workspace(const PlsProblem& problem);

  void run(const Context& context, Form form, Outputs outputs, Jobs jobs) override;

 private:
  /// Makes what the form's fits share.
  bool has_room_for(Form form);
  /// Queues as many jobs from the front of the list as make a group.
  std::unique_ptr<JobGroup> start_group(Form form, Outputs outputs, Jobs jobs);
  void run_in_lockstep(Form form, Outputs outputs, JobGroup& group);

  const PlsProblem& problem_;
  Queue queue_;
  std::optional<ResidentProblem> resident_;
  std::optional<DualOperands> dual_;
  /// Bytes for a group's fits in progress. Its results may take as much again.
  Index budget_;
};

}  // namespace overtone::cuda
