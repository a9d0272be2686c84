#pragma once

#include "workflow/search.h"

namespace overtone {

/// Tries every linear recipe on class indicators.
///
/// For each outer fold it keeps the blend's predictions of all the rows: from the inner loop for
/// the training rows, so that a rule can be learned from them that has never seen the fold.
class ClassSearch {
 public:
  ClassSearch(const Context& context, const SearchPlan& plan);

  /// Their models are in `fits`.
  const std::vector<Recipe>& recipes() const { return recipes_; }
  const std::vector<PlsFit>& fits() const { return fits_; }
  /// Rows x classes. One past the last fold stands for the final model, whose predictions are those
  /// of plain cross-validation.
  Matrix outputs(Index repeat, Index fold) const;

 private:
  /// One recipe on one partition, with an entry for each outer fold and then for the final model.
  struct Tested {
    Vector curve;
    Vector errors;
    std::vector<Vector> outputs;
  };

  /// Fills in the preparation's recipes, and returns their tests, repeat by repeat.
  std::vector<Tested> attempt(const Context& context, Index number, Matrix& buffer);
  /// `curves` has the predictions of every split in turn.
  Tested test(const FoldPlan& folds, MatrixView curves) const;

  const SearchPlan& plan_;
  MatrixView y_;
  std::vector<FoldPlan> folds_;
  std::vector<std::vector<Blend>> blends_;
  Indices first_recipe_;
  std::vector<Recipe> recipes_;
  std::vector<PlsFit> fits_;
};

}  // namespace overtone
