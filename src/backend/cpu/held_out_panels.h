#pragma once

#include "backend/cpu/kernels.h"
#include "backend/fit_list.h"

namespace overtone::cpu {

/// A transposed copy of each fold, on which fits are tested faster than on the caller's rows.
class HeldOutPanels {
 public:
  HeldOutPanels(const Context& context, const PlsProblem& problem);

  /// Adds a fit's errors for one of its responses to the results, and stores its predictions.
  void test(const ScoreModel& model, FitRef fit, Index response, FitResults& results,
            Storage& scratch) const;

 private:
  struct Fold {
    Storage x;
    /// A row for each response and then one of weights, padded with zeros.
    Matrix values;
  };

  const Kernels& simd_;
  const PlsProblem& problem_;
  std::vector<Fold> folds_;
};

}  // namespace overtone::cpu
