#pragma once

#include "overtone/calibration.h"
#include "workflow/branches.h"
#include "workflow/domain.h"

namespace overtone {

struct Calibration::Parts {
  Index n_features = 0;
  Measurement measurement;
  Branches branches;
  Domain domain;
  /// The outer loop's errors, each over its sample's error factor.
  HeldOutSizes errors;
  Record summary;
};

}  // namespace overtone
