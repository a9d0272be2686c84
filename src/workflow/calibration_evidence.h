#pragma once

#include "workflow/calibration_parts.h"
#include "workflow/findings.h"

namespace overtone {

/// Each sample's prediction without its fold, in one repeat of the outer loop.
struct OuterPredictions {
  Vector own;
  /// Empty if it is `own`.
  Vector linear;
  Vector plain;
  Vector means;
};

/// What a search found, in memory or in chunks.
struct Evidence {
  /// Plain PLS comes first.
  std::span<const Recipe> recipes;
  std::vector<OuterPredictions> repeats;
  Domain domain;
  Distances held_out;
  OrderEffect order;
  /// Whether groups were given.
  bool grouped = false;
  /// Beyond the plan's and the verdicts.
  Names notes;
  /// Null if there was none.
  const NonlinearSearch* nonlinear = nullptr;
};

/// The model, its limits and its summary. Of X, only the width counts.
Calibration finish_calibration(const Context& context, const Inputs& inputs,
                               const CalibrationOptions& options, const SearchPlan& plan,
                               Evidence evidence);

}  // namespace overtone
