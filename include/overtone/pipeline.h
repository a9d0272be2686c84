#pragma once

#include "overtone/method.h"

namespace overtone {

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
