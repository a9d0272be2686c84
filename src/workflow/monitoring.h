#pragma once

// Whether a model still does on new samples what it did in calibration.

#include "overtone/calibration.h"
#include "overtone/validation.h"

namespace overtone {

/// What the calibration led one to expect, and how strictly that is tested.
struct Expectation {
  double rmse = 0;
  /// How many independent samples that figure and the limits came from.
  double samples = 0;
  /// Of the assessment.
  double level = 0.95;
  double alpha = 0.01;
};

struct ModelCheck {
  std::string name;
  double value;
  double expected;
  /// NaN if the samples do not define it.
  double p_value;
  /// False if it is both significant and large enough to matter.
  bool passed;
};

/// An entry for each unit, in the order of time.
struct ControlCharts {
  /// Each unit's first row.
  Indices rows;
  /// Predicted less reference.
  Vector error;
  double error_limit = 0;
  /// The exponentially weighted mean of the errors.
  Vector trend;
  Vector trend_limit;
  /// The larger of T2 and Q, as a share of its limit.
  Vector remoteness;
  /// The unit from which the errors differ most from the earlier ones.
  Index change = 0;
};

struct Monitoring {
  PredictionStatistics statistics;
  std::vector<ModelCheck> checks;
  ControlCharts charts;
};

/// `order` lists the rows from the earliest. Rows of one group, if there are any, make one unit.
Monitoring monitor(Span reference, const Assessment& found, std::span<const Index> order,
                   std::span<const Index> groups, const Expectation& expected);

}  // namespace overtone
