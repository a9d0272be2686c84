#pragma once

#include "engine/pls_batch.h"
#include "workflow/recipes.h"

namespace overtone {

/// Weighs a recipe by (least squared error / its own) to this power: RMSECV to the 16th. An
/// infinite power keeps the first of the best alone.
inline constexpr double kBlendPower = 8;

/// The weight of a recipe other than the best, whose weight is one.
double blend_weight(double least, double own, double power);

/// A weighted mean of recipes' outputs, kept up as they arrive.
class Blend {
 public:
  explicit Blend(double power) : power_(power) {}
  void add(double squared_error, Span values);
  Vector mean() const;

 private:
  double power_;
  double least_error_ = 0;
  double total_weight_ = 0;
  Vector sums_;
};

/// Splits that hold out each pair of folds, then each single fold, and then none.
FoldPlan nested_plan(const Indices& fold_ids);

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
                    const Preparation& preparation, bool together) const;
  /// Blends them with the earlier ones, if they are candidates. The first recipe ever taken in is
  /// plain PLS.
  void take_in(const Trial& trial, bool candidates);

  // Each sample's prediction by a choice made, and a model fitted, without its fold.
  Vector predictions() const;
  const Vector& plain_predictions() const { return plain_; }
  const Vector& mean_predictions() const { return means_; }

 private:
  Index folds() const { return std::ssize(blends_); }
  Index pairs() const { return plan_.size() - folds() - 1; }
  Trial empty_trial(Index regions, Index curve_length) const;
  /// Notes a fold's predictions by one region, at the count that its inner loop chose.
  void choose(Trial& trial, Index region, Index fold, MatrixView curves) const;

  Indices fold_ids_;
  FoldPlan plan_;
  std::vector<Blend> blends_;
  Vector plain_;
  Vector means_;
};

}  // namespace overtone
