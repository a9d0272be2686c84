#pragma once

#include "overtone/classification.h"
#include "workflow/branches.h"
#include "workflow/class_rule.h"
#include "workflow/domain.h"

namespace overtone {

struct Classification::Parts {
  Index n_features = 0;
  Names classes;
  Measurement measurement;
  Branches branches;
  ClassRule rule;
  Domain domain;
  /// A large squared distance from the nearest class, among held-out samples.
  double distance_unit = 1;
  HeldOutSizes remoteness;
  Record summary;

  /// A strange spectrum, and a familiar one that lies between the classes, as one figure.
  double remoteness_of(double t2, double q, double distance) const {
    return std::max(domain.remoteness(t2, q), distance / distance_unit);
  }
};

}  // namespace overtone
