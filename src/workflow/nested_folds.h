#pragma once

#include "engine/pls_batch.h"
#include "workflow/blend.h"
#include "workflow/recipes.h"

namespace overtone {

/// Splits that hold out each pair of folds, then each single fold, and then none.
FoldPlan nested_plan(const Indices& fold_ids);

/// A variant for each region, on the splits from `first` up to `last`.
PlsBatch::Describe on_regions(const std::vector<Region>& regions, Index first, Index last);

/// What the recipes of one preparation gave on one partition.
struct Trial {
  /// For each region: sums of squared K-fold errors, from zero components up.
  Matrix curves;
  /// For each region and outer fold: the same for the inner loop, and the fold's predictions at the
  /// best count.
  Matrix inner;
  std::vector<Vector> chosen;
  /// For each sample: the first region's prediction, and the mean of the other folds.
  Vector first_region;
  Vector means;
};

/// Nested cross-validation on one partition into K folds.
///
/// The inner loop of outer fold a tests each other fold b on a model fitted without a and b. That
/// same model tests fold a for the inner loop of b, so K (K - 1) / 2 fits serve all the inner
/// loops.
class NestedFolds {
 public:
  NestedFolds(Indices fold_ids, double power);

  const Indices& fold_ids() const { return fold_ids_; }
  const FoldPlan& plan() const { return plan_; }

  /// Tries the recipes of one preparation, posed on `plan`.
  Trial try_regions(PlsBatch& batch, const std::vector<Region>& regions) const;
  /// The same for steps that learn. `together` lets several splits run at once.
  Trial try_regions(const Context& context, const Refitting& refitting,
                    const Preparation& preparation, bool together, std::string_view task) const;
  /// The same for one recipe, from its predictions on each split, with a column for each setting.
  Trial try_settings(std::span<const Matrix> curves, Span y) const;
  /// Blends them with the earlier ones, if they are candidates. The first recipe ever taken in is
  /// plain PLS.
  void take_in(const Trial& trial, bool candidates);
  /// Weighs a recipe from `try_settings` beside the linear ones.
  void take_in_nonlinear(const Trial& trial);

  // Each sample's prediction by a choice made, and a model fitted, without its fold.
  Vector predictions() const;
  Vector linear_predictions() const;
  const Vector& plain_predictions() const { return plain_; }
  const Vector& mean_predictions() const { return means_; }

 private:
  /// A recipe's inner error for each outer fold, and its prediction of each sample.
  struct Tested {
    Vector errors;
    Vector values;
  };

  Index folds() const { return std::ssize(blends_); }
  Index pairs() const { return plan_.size() - folds() - 1; }
  Trial empty_trial(Index regions, Index curve_length) const;
  /// Notes a fold's predictions by one region, at the count that its inner loop chose.
  void choose(Trial& trial, Index region, Index fold, MatrixView curves) const;
  /// Notes a region's predictions on one split. The splits must come in order.
  void tally(Trial& trial, Index region, Index split, MatrixView curves, MatrixView y) const;

  Indices fold_ids_;
  FoldPlan plan_;
  double power_;
  std::vector<Blend> blends_;
  std::vector<Tested> nonlinear_;
  Vector plain_;
  Vector means_;
};

}  // namespace overtone
