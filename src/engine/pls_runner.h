#pragma once

#include <array>

#include "backend/pls_cost.h"
#include "offload/placement.h"

namespace overtone {

/// Chooses a problem's device and each job's form; redoes jobs that lose accuracy.
class PlsRunner {
 public:
  /// It sets the problem's origins, and makes its spectra if they are pending.
  PlsRunner(const Context& context, PlsProblem& problem);

  void run(Outputs outputs, std::span<Job> jobs);
  /// About how many jobs would take a second, going by the last call. Before the first, the
  /// device is chosen for jobs like these.
  Index jobs_per_second(Outputs outputs, std::span<const Job> jobs);

 private:
  void choose_device(Outputs outputs, std::span<const Job> jobs);
  /// The work of `count` jobs like `sample`, on either device.
  Work work_of(const Variant& sample, Outputs outputs, Form form, double count) const;
  void reconsider(Outputs outputs, std::span<Job> jobs);
  /// On another device.
  void start_again(std::span<Job> jobs);
  void reset(Job& job) const;
  void run_in_forms(Outputs outputs, std::span<Job> jobs);
  void run_form(Form form, Outputs outputs, Jobs jobs, const char* note);

  const Context& context_;
  PlsProblem& problem_;
  PlsCosts costs_;
  /// The form of jobs with no operator, rule or scale: for each width, with or without a base and
  /// models.
  std::vector<std::array<Form, 4>> plain_forms_;
  Placement placement_;
  std::unique_ptr<PlsWorkspace> workspace_;
  bool shared_work_done_ = false;
  Index calls_done_ = 0;
  Index jobs_done_ = 0;
  Index jobs_per_second_;
};

}  // namespace overtone
