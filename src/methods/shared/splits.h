#pragma once

#include "overtone/folds.h"
#include "overtone/inputs.h"

namespace overtone {

/// What a splitter's `split` returns: a record of train and test rows for each split.
inline List listed_splits(const FoldPlan& plan) {
  List splits;
  for (Index s = 0; s < plan.size(); ++s) {
    splits.emplace_back(Record{{"train", plan.train_rows(s)}, {"test", plan.test_rows(s)}});
  }
  return splits;
}

}  // namespace overtone
