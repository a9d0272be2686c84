#pragma once

#include <functional>
#include <memory>

#include "backend/pls_problem.h"
#include "overtone/context.h"

namespace overtone {

class PlsRunner;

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

  /// Works in blocks of bounded memory. Both callbacks run on several threads at once. If `task` is
  /// not empty, progress is reported under that name.
  void run(Index count, Outputs outputs, const Describe& describe, const Collect& collect,
           std::string_view task = {});

  /// count x (A + 1): root mean squared held-out errors, pooled over rows, bins and responses, from
  /// zero components up.
  Matrix rmse(Index count, const Describe& describe, std::string_view task = {});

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
