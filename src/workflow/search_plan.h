#pragma once

#include <functional>

#include "core/mirrors.h"
#include "engine/pending_spectra.h"
#include "overtone/calibration.h"
#include "workflow/domain.h"
#include "workflow/recipes.h"
#include "workflow/sample_folds.h"

namespace overtone {

/// In standard deviations of y. Far below any error that a calibration has, and it spares most
/// narrow regions a second fit.
inline constexpr double kSearchTolerance = 1e-5;

/// Refuses options out of range, and inputs that no search takes. `work` names it in messages.
void check_request(const Context& context, const Inputs& inputs, const CalibrationOptions& options,
                   const char* work = "calibration");

/// The fits of a small set are too brief to share among threads, and need little memory each.
bool runs_side_by_side(const Context& context, MatrixView x);

/// The folds of an outer loop, whose other folds serve as each one's inner loop.
struct OuterFolds {
  OuterFolds(const Context& context, const Inputs& inputs, const CalibrationOptions& options,
             const char* work);
  OuterFolds(const Context& context, SampleFolds dealer, Index channels,
             const CalibrationOptions& options, const char* work);
  /// Too small for a firm estimate of the error. The last note then says so.
  bool is_small() const;

  SampleFolds samples;
  /// For each repeat.
  std::vector<Indices> ids;
  /// The most that every inner fit can have.
  Index components;
  Names notes;
};

/// What a search tries and on which folds, whether it is for a number or for classes.
class SearchPlan {
 public:
  /// `inputs` must outlive this.
  SearchPlan(const Context& context, const Inputs& inputs, const CalibrationOptions& options);
  /// For folds that were dealt without the spectra, of which `inputs` need hold only one.
  SearchPlan(const Context& context, const Inputs& inputs, const CalibrationOptions& options,
             OuterFolds folds);
  SearchPlan(const SearchPlan&) = delete;
  SearchPlan& operator=(const SearchPlan&) = delete;

  const SampleFolds& samples() const { return folds_.samples; }
  /// For each repeat.
  const std::vector<Indices>& fold_ids() const { return folds_.ids; }
  /// The first does nothing, even if it is only there for comparison.
  const std::vector<Preparation>& preparations() const { return preparations_; }
  bool plain_is_candidate() const { return plain_is_candidate_; }
  /// The last of the preparations: each of the others, with the selector after it.
  std::span<const Preparation> selecting() const {
    return std::span(preparations_).subspan(first_selecting_);
  }
  /// Too small to choose among regions or non-linear models without fitting noise.
  bool is_small() const { return folds_.is_small(); }
  /// The share of the progress that `try_all` reports.
  double linear_part() const { return linear_part_; }
  Index most_components() const { return folds_.components; }
  /// For `blend_weight` of squared errors.
  double power() const { return power_; }
  /// Where the search has to depart from what was asked, or from its usual course.
  const Names& notes() const { return notes_; }

  /// Calls `attempt` for every preparation, several at once where that pays, and then `take_in` for
  /// each in order. `buffer` is for `apply`.
  void try_all(const Context& context,
               const std::function<void(Index number, Matrix& buffer)>& attempt,
               const std::function<void(Index number)>& take_in) const;
  /// For steps that do not learn, so that one prepared copy serves every fold. If the CPU makes it,
  /// it lies in `buffer`. A GPU is sent the spectra once for the whole search.
  PendingSpectra apply(const Context& context, const Preparation& preparation,
                       Matrix& buffer) const;
  /// A preparation's spectra `x` on one partition.
  PlsProblem problem(const Preparation& preparation, MatrixView x, const FoldPlan& folds) const;
  PlsProblem problem(const Preparation& preparation, const PendingSpectra& x,
                     const FoldPlan& folds) const;
  /// The domain of plain PLS, and each sample's distances when its fold of the first repeat is held
  /// out. It is judged on raw spectra, because preprocessing hides the very faults it should catch.
  std::pair<Domain, Distances> domain(const Context& context, Index components) const;
  /// The spaces behind that: without each fold in turn, and last of all the rows.
  std::vector<LatentSpace> spaces(const Context& context, const Inputs& inputs,
                                  const Indices& fold_ids, Index components) const;

 private:
  /// Adds to `seen` the axis, if those lines should have it.
  Names own_lines(const Inputs& inputs, bool wide, Inputs& seen);
  void list_preparations(const Context& context, const Inputs& inputs, Names given);
  void add_selecting(const Context& context, const Inputs& inputs, const std::string& selector);

  OuterFolds folds_;
  Unchanging unchanging_;
  std::shared_ptr<HeldSpectra> spectra_;
  /// The groups that a selector is given.
  Vector units_;
  std::vector<Preparation> preparations_;
  Index first_selecting_ = 0;
  bool plain_is_candidate_ = true;
  double power_ = 0;
  double linear_part_ = 1;
  Names notes_;
};

}  // namespace overtone
