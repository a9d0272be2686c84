#pragma once

#include "backend/cpu/kernels.h"

namespace overtone::cpu {

/// Means, sums of squares and X'Y of every split's training rows.
class SplitMoments {
 public:
  SplitMoments(const Context& context, const PlsProblem& problem);
  Moments operator[](Index split) const { return moments_at(problem_, blocks_[split].data()); }

 private:
  void from_total(const Context& context);
  void from_folds(const Context& context);

  const PlsProblem& problem_;
  std::vector<Vector> blocks_;
};

}  // namespace overtone::cpu
