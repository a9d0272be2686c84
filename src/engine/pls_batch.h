#pragma once

#include <cmath>
#include <functional>
#include <memory>

#include "backend/pls_problem.h"
#include "core/real.h"
#include "overtone/context.h"

namespace overtone {

class PlsRunner;

/// The stretch of a task's progress that some work makes up. With no task, nothing is reported.
struct Progress {
  Progress() = default;
  Progress(const char* task) : task(task) {}
  Progress(std::string_view task, double from = 0, double to = 1)
      : task(task), from(from), to(to) {}

  double at(double fraction) const { return from + fraction * (to - from); }
  Progress part(double first, double last) const { return {task, at(first), at(last)}; }
  Progress step(Index i, Index count) const {
    return part(real(i) / real(count), real(i + 1) / real(count));
  }
  /// Step i of an unknown number, each of which leaves the share `left` of what remained.
  Progress open_step(Index i, double left) const {
    return part(1 - std::pow(left, i), 1 - std::pow(left, i + 1));
  }
  void report(const Context& context, double fraction) const {
    if (!task.empty()) context.progress(task, at(fraction));
  }

  std::string_view task;
  double from = 0;
  double to = 1;
};

/// Runs any number of variants of one PLS problem, on the device and in the forms that suit it.
///
/// What the fits share is made once and serves every call. The caller checks that x is finite.
class PlsBatch {
 public:
  /// Fills in variant i, which starts with no columns, every split and the first response.
  using Describe = std::function<void(Index i, Variant& variant)>;
  /// Takes the results of variant i.
  using Collect = std::function<void(Index i, Job& job)>;

  PlsBatch(const Context& context, PlsProblem problem);
  PlsBatch(const PlsBatch&) = delete;
  PlsBatch& operator=(const PlsBatch&) = delete;
  ~PlsBatch();

  const PlsProblem& problem() const { return problem_; }

  /// Works in blocks of bounded memory. Both callbacks run on several threads at once.
  void run(Index count, Outputs outputs, const Describe& describe, const Collect& collect,
           Progress progress = {});

  /// count x (A + 1): root mean squared held-out errors, pooled over rows, bins and responses, from
  /// zero components up.
  Matrix rmse(Index count, const Describe& describe, Progress progress = {});

 private:
  Context context_;
  PlsProblem problem_;
  std::unique_ptr<PlsRunner> runner_;
};

/// One model for each split of the problem's plan.
std::vector<PlsFit> fit_pls(const Context& context, PlsProblem problem, const Vector& scale = {});

/// Lists the true entries of a mask as the variant's columns.
void use_mask(const bool* mask, Index count, Variant& variant);

}  // namespace overtone
