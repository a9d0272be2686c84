#pragma once

#include "backend/cpu/kernels.h"

namespace overtone::cpu {

/// X'X about the problem's origin for each split, as a short sum of stored matrices.
class SplitGrams {
 public:
  SplitGrams(const Context& context, const PlsProblem& problem);

  GramTerms terms(Index split) const;
  bool same_terms(Index split, Index other) const { return split == other || includes_held_out_; }
  /// True if there are too many splits to store, so that `terms` is the total over all rows.
  bool includes_held_out() const { return includes_held_out_; }

 private:
  void keep_folds(const Context& context, const PlsProblem& problem);

  std::vector<Storage> stored_;
  std::vector<std::vector<const double*>> matrices_;
  std::vector<Vector> factors_;
  bool includes_held_out_ = false;
};

}  // namespace overtone::cpu
