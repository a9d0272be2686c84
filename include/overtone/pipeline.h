#pragma once

#include "overtone/method.h"

namespace overtone {

/// Predicts the intercept plus the coefficients times a spectrum.
struct LinearModel {
  Vector coefficients;
  double intercept = 0;
};

/// The model that predicts from a fitted step's input what `after` does from its output. Nothing if
/// the step is not linear.
std::optional<LinearModel> fold(const Step& step, const LinearModel& after);

/// Fits a filter, and says which of those same samples it keeps. A filter that judges them
/// otherwise than new ones has the state `training_mask`.
Indices fit_mask(const Context& context, Step& filter, const Inputs& training);

/// Augmenters and filters change the training rows, and do nothing to new ones.
bool acts_on_training_only(const Step& step);

/// Where a training row comes from: a row of the caller's, or an augmenter's copy of that.
struct Origin {
  Index row;
  bool copy = false;
};
using Origins = std::vector<Origin>;
Origins originals(std::span<const Index> rows);

/// Takes what a line of steps does: a method's name, that name without pp_, aug_ or filter_, or its
/// class name, in any letter case. A selector's name may lack _select or variable_select_.
const MethodInfo& method_called(std::string_view word);

/// The names of the wavelength selectors, sorted.
Names selectors();
/// From a line of one step, such as "cars" or "sipls(n_combined=3)", which must be a selector.
std::unique_ptr<Step> parse_selector(std::string_view line);

/// Steps that prepare spectra for a model, applied in order.
///
/// Each step learns from what the earlier ones made of the training rows, and sees the axis as
/// they left it.
class Pipeline {
 public:
  /// From a line such as "snv | savgol(window_length=15, deriv=1)"; see docs/preprocessing.md.
  static Pipeline parse(std::string_view line);
  /// The line that `parse` makes the same steps of. Parameters at their defaults are left out.
  std::string line() const;

  Pipeline& add(std::unique_ptr<Step> step);
  const std::vector<std::unique_ptr<Step>>& steps() const { return steps_; }
  Index size() const { return std::ssize(steps_); }
  /// Whether the result for one row depends on the other training rows.
  bool learns() const { return fixed_steps() < size(); }
  /// How many steps come before the first that learns.
  Index fixed_steps() const;
  /// The same steps and parameters, unfitted.
  Pipeline fresh_copy() const;
  /// The steps from `first` up to, but not including, `last`, with all that they have learned.
  Pipeline part(Index first, Index last) const;

  /// Fits every step and returns the training data as a model should see them. Rows of no weight
  /// are dropped before the first step that learns.
  OwnedInputs fit_transform(const Context& context, OwnedInputs training);
  /// `origins` names the given rows in messages, and then describes those returned.
  OwnedInputs fit_transform(const Context& context, OwnedInputs training, Origins& origins);
  Matrix transform(const Context& context, MatrixView spectra) const;
  /// The same in blocks of rows that stay in cache. `take` gets each block's first row number and
  /// its result, on several threads at once, and may get a row again.
  void transform_blocks(const Context& context, MatrixView spectra,
                        const std::function<void(Index, MatrixView)>& take) const;
  /// Where the fitted steps' output columns lie on `axis`; empty if they are not channels.
  Vector output_axis(Span axis) const;
  /// Folds the linear steps at the end into a model of the output, and returns how many are left.
  Index fold_into(LinearModel& model) const;

 private:
  std::vector<std::unique_ptr<Step>> steps_;
};

}  // namespace overtone
