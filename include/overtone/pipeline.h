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

/// Steps that prepare spectra for a model, applied in order.
///
/// Each step learns from what the earlier ones made of the training rows, and sees the axis as
/// they left it. Augmenters and filters change the training rows and do nothing to new ones.
class Pipeline {
 public:
  Pipeline& add(std::unique_ptr<Step> step);
  const std::vector<std::unique_ptr<Step>>& steps() const { return steps_; }
  /// Whether the result for one row depends on the other training rows.
  bool learns() const;
  /// The same steps and parameters, unfitted.
  Pipeline fresh_copy() const;

  /// Fits every step and returns the training data as a model should see them.
  OwnedInputs fit_transform(const Context& context, OwnedInputs training);
  Matrix transform(const Context& context, MatrixView spectra) const;

 private:
  std::vector<std::unique_ptr<Step>> steps_;
};

}  // namespace overtone
