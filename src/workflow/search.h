#pragma once

#include "overtone/calibration.h"
#include "workflow/nested_folds.h"
#include "workflow/sample_folds.h"

namespace overtone {

/// In standard deviations of y. Far below any error that a calibration has, and it spares most
/// narrow regions a second fit.
inline constexpr double kSearchTolerance = 1e-5;

/// One preparation on one region, fitted to all the samples at its best component count.
struct Recipe {
  const Preparation* preparation;
  Region region;
  /// RMSECV from zero components up.
  Vector curve;
  Index components = 0;
  /// On what the preparation's start gives.
  LinearModel model;
  /// Its share of the blend.
  double weight = 0;

  double rmse() const { return curve[components]; }
};

/// Tries every recipe, for the final model and within each outer fold.
class Search {
 public:
  Search(const Context& context, const Inputs& inputs, const CalibrationOptions& options);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  const SampleFolds& samples() const { return samples_; }
  const std::vector<NestedFolds>& repeats() const { return repeats_; }
  /// Plain PLS comes first, even if it is only there for comparison.
  const std::vector<Recipe>& recipes() const { return recipes_; }
  /// Those that may enter the model.
  std::span<const Recipe> candidates() const;
  const Recipe& best() const;
  Index most_components() const { return components_; }
  /// Where the search had to depart from what was asked, or from its usual course.
  const Names& notes() const { return notes_; }

 private:
  void plan_folds(std::uint64_t seed, const CalibrationOptions& options, double power);
  /// Adds to `seen` the axis, if those lines should have it.
  Names own_lines(const Inputs& inputs, bool wide, Inputs& seen);
  void list_preparations(const Context& context, const Inputs& inputs, Names given);
  void try_all(const Context& context, MatrixView x);
  /// These fill in the preparation's recipes, and return a trial for each repeat.
  std::vector<Trial> try_fixed(const Context& context, Index number, Matrix& buffer);
  std::vector<Trial> try_learning(const Context& context, Index number);
  Recipe make_recipe(const Preparation& preparation, Index region, const std::vector<Trial>& trials,
                     const PlsFit& fit) const;

  SampleFolds samples_;
  std::vector<NestedFolds> repeats_;
  std::vector<Preparation> preparations_;
  /// Where each preparation's recipes begin.
  Indices first_recipe_;
  bool plain_is_candidate_ = true;
  std::vector<Recipe> recipes_;
  Index components_ = 0;
  Names notes_;
};

}  // namespace overtone
