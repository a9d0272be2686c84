#pragma once

#include "workflow/nested_folds.h"
#include "workflow/nonlinear_model.h"
#include "workflow/search_plan.h"

namespace overtone {

/// Kernel ridge regression or local PLS after one preparation, at its best penalty or count.
struct NonlinearRecipe {
  const Preparation* preparation;
  /// Zero for a kernel model.
  Index neighbours = 0;
  Index components = 0;
  double penalty = 0;
  NonlinearModel::Kernel kernel{};
  double intercept = 0;
  double rmse = 0;
  /// Its share of the whole model.
  double weight = 0;
};

/// The kernel and local candidates of a search.
class NonlinearSearch {
 public:
  /// It has no candidates until `run`.
  explicit NonlinearSearch(const SearchPlan& plan) : plan_(plan) {}

  /// Tries them all, for the final model and within the outer folds of each repeat.
  void run(const Context& context, std::vector<NestedFolds>& repeats);
  /// Gives them their shares beside a linear blend, whose best recipe has this error and weight.
  void weigh(double linear_rmse, double best_weight);

  NonlinearModel model() const;
  /// The best first.
  List describe() const;
  /// What was left out or approximated, as a sentence; empty if nothing was.
  const std::string& limit() const { return limit_; }

 private:
  void try_kernels(const Context& context, const Preparation& preparation, MatrixView squares,
                   double spread, std::vector<NestedFolds>& repeats);
  void try_locals(const Context& context, const Preparation& preparation, MatrixView squares,
                  std::vector<NestedFolds>& repeats);

  const SearchPlan& plan_;
  Vector y_;
  /// The rows on which kernels are centred.
  Indices centres_;
  std::vector<NonlinearRecipe> recipes_;
  double linear_share_ = 1;
  std::string limit_;
};

}  // namespace overtone
