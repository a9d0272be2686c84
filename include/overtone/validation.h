#pragma once

#include "overtone/folds.h"
#include "overtone/pipeline.h"

namespace overtone {

/// Cross-validates PLS on each of `count` subsets of the channels, centring within each fold.
///
/// `masks` is count x channels, row by row. The result is count x max_components: pooled RMSECV
/// from one component up. Past a subset's rank its last value repeats.
Matrix score_subsets(const Context& context, const Inputs& inputs, const bool* masks, Index count,
                     const FoldPlan& folds, Index max_components);

/// Held-out results from zero components up.
struct CrossValidation {
  /// responses x (components + 1), pooled over all samples before the root is taken.
  Matrix rmse;
  /// samples x (responses * (components + 1))
  Matrix predictions;
  /// The count with the least total squared error.
  Index best_components = 0;
};

/// Cross-validates PLS after `steps`, which are fitted anew in each fold. `fold_ids` has an entry
/// for each sample. Takes y, and optionally sample_weight, groups and wavelengths.
CrossValidation cross_validate(const Context& context, const Inputs& inputs,
                               std::span<const Index> fold_ids, Index max_components,
                               const Pipeline& steps = {}, bool scale = false);

/// How predictions compare with reference values.
struct PredictionStatistics {
  Index samples = 0;
  double rmsep = 0;
  /// The standard deviation of the errors.
  double sep = 0;
  /// The mean of predicted less reference.
  double bias = 0;
  /// Of reference regressed on predicted.
  double slope = 0;
  /// One less the ratio of squared errors to the references' squares about their mean.
  double r2 = 0;
  /// The references' standard deviation over SEP.
  double rpd = 0;
};
/// A figure that the data do not define, such as the slope of one sample, is NaN.
PredictionStatistics prediction_statistics(Span reference, Span predicted);

}  // namespace overtone
