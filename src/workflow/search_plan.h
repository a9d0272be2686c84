#pragma once

#include <functional>

#include "overtone/calibration.h"
#include "workflow/domain.h"
#include "workflow/recipes.h"
#include "workflow/sample_folds.h"

namespace overtone {

/// In standard deviations of y. Far below any error that a calibration has, and it spares most
/// narrow regions a second fit.
inline constexpr double kSearchTolerance = 1e-5;

/// Refuses options out of range, and inputs that no search takes.
void check_request(const Context& context, const Inputs& inputs, const CalibrationOptions& options);

/// The fits of a small set are too brief to share among threads, and need little memory each.
bool runs_side_by_side(const Context& context, MatrixView x);

/// What a search tries and on which folds, whether it is for a number or for classes.
class SearchPlan {
 public:
  /// `inputs` must outlive this.
  SearchPlan(const Context& context, const Inputs& inputs, const CalibrationOptions& options);
  SearchPlan(const SearchPlan&) = delete;
  SearchPlan& operator=(const SearchPlan&) = delete;

  const SampleFolds& samples() const { return samples_; }
  /// For each repeat.
  const std::vector<Indices>& fold_ids() const { return fold_ids_; }
  /// The first does nothing, even if it is only there for comparison.
  const std::vector<Preparation>& preparations() const { return preparations_; }
  bool plain_is_candidate() const { return plain_is_candidate_; }
  /// Too small to choose among regions or non-linear models without fitting noise.
  bool is_small() const;
  /// The share of the progress that `try_all` reports.
  double linear_part() const { return linear_part_; }
  Index most_components() const { return components_; }
  /// For `blend_weight` of squared errors.
  double power() const { return power_; }
  /// Where the search has to depart from what was asked, or from its usual course.
  const Names& notes() const { return notes_; }

  /// Calls `attempt` for every preparation, several at once where that pays, and then `take_in` for
  /// each in order. `buffer` is for Preparation::apply.
  void try_all(const Context& context,
               const std::function<void(Index number, Matrix& buffer)>& attempt,
               const std::function<void(Index number)>& take_in) const;
  /// A preparation's spectra `x` on one partition.
  PlsProblem problem(const Preparation& preparation, MatrixView x, const FoldPlan& folds) const;
  /// The domain of plain PLS, and each sample's distances when its fold of the first repeat is held
  /// out. It is judged on raw spectra, because preprocessing hides the very faults it should catch.
  std::pair<Domain, Distances> domain(const Context& context, Index components) const;

 private:
  void plan_folds(std::uint64_t seed, const CalibrationOptions& options);
  /// Adds to `seen` the axis, if those lines should have it.
  Names own_lines(const Inputs& inputs, bool wide, Inputs& seen);
  void list_preparations(const Context& context, const Inputs& inputs, Names given);

  SampleFolds samples_;
  std::vector<Indices> fold_ids_;
  std::vector<Preparation> preparations_;
  bool plain_is_candidate_ = true;
  Index components_ = 0;
  double power_ = 0;
  double linear_part_ = 1;
  Names notes_;
};

}  // namespace overtone
