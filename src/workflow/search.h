#pragma once

#include "workflow/nested_folds.h"
#include "workflow/nonlinear_search.h"
#include "workflow/search_plan.h"

namespace overtone {

/// One preparation on one region, fitted to all the samples at its best component count.
struct Recipe {
  const Preparation* preparation;
  Region region;
  /// RMSECV from zero components up.
  Vector curve;
  Index components = 0;
  /// On what the preparation's start gives.
  LinearModel model;
  /// Its share of the linear blend.
  double weight = 0;

  double rmse() const { return curve[components]; }
};

/// Gives each its share of the blend, by `blend_weight` of its squared error.
void weigh_recipes(std::span<Recipe> candidates, double power);
/// Adds what the summary of every search holds: its settings, folds and linear recipes.
void describe_search(const Context& context, const SearchPlan& plan,
                     const CalibrationOptions& options, std::span<const Recipe> recipes,
                     Record& summary);

/// Tries every recipe, for the final model and within each outer fold.
class Search {
 public:
  Search(const Context& context, const Inputs& inputs, const CalibrationOptions& options);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  const SearchPlan& plan() const { return plan_; }
  const SampleFolds& samples() const { return plan_.samples(); }
  const std::vector<NestedFolds>& repeats() const { return repeats_; }
  /// Plain PLS comes first, even if it is only there for comparison.
  const std::vector<Recipe>& recipes() const { return recipes_; }
  /// Those that may enter the model.
  std::span<const Recipe> candidates() const;
  const Recipe& best() const;
  const NonlinearSearch& nonlinear() const { return nonlinear_; }
  Index most_components() const { return plan_.most_components(); }

 private:
  /// These fill in the preparation's recipes, and return a trial for each repeat.
  std::vector<Trial> try_fixed(const Context& context, Index number, Matrix& buffer);
  std::vector<Trial> try_learning(const Context& context, Index number);
  Recipe make_recipe(const Preparation& preparation, Index region, const std::vector<Trial>& trials,
                     const PlsFit& fit) const;

  SearchPlan plan_;
  std::vector<NestedFolds> repeats_;
  /// Where each preparation's recipes begin.
  Indices first_recipe_;
  std::vector<Recipe> recipes_;
  NonlinearSearch nonlinear_;
};

}  // namespace overtone
