#pragma once

#include "overtone/calibration.h"
#include "overtone/pipeline.h"
#include "workflow/domain.h"

namespace overtone {

/// All the recipes that begin with the same non-linear steps, folded into one coefficient vector.
struct Branch {
  Pipeline steps;
  Vector coefficients;
  /// The steps as they were fitted, with any augmenters and filters, which are not kept.
  std::string line;
};

struct Calibration::Parts {
  Index n_features = 0;
  Measurement measurement;
  std::vector<Branch> branches;
  double intercept = 0;
  Domain domain;
  /// The outer loop's errors, each over its sample's error factor.
  HeldOutSizes errors;
  Record summary;
};

}  // namespace overtone
