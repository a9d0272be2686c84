#pragma once

#include "overtone/calibration.h"
#include "workflow/branches.h"
#include "workflow/domain.h"
#include "workflow/nonlinear_model.h"

namespace overtone {

struct Calibration::Parts {
  Index n_features = 0;
  Measurement measurement;
  Branches branches;
  NonlinearModel nonlinear;
  Domain domain;
  /// The outer loop's errors, each over its sample's error factor.
  HeldOutSizes errors;
  Record summary;

  /// `other_reach` is the half width of an independent error. `least_limit` may widen the domain.
  Assessment assess(Vector values, Distances distances, double level, double other_reach = 0,
                    double least_limit = 0) const;
};

}  // namespace overtone
