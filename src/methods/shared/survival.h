#pragma once

// Right-censored times, and Cox's model of them.

#include "methods/shared/newton.h"

namespace overtone {

class SurvivalTimes {
 public:
  /// A column of times, and perhaps one of flags: 1 for an event and 0 for censoring.
  explicit SurvivalTimes(MatrixView y);

  /// The distinct times at which there are events, ascending.
  Vector event_times() const;
  /// Breslow's estimate at those times, given each sample's log risk; for zeros, Nelson-Aalen's.
  Vector cumulative_hazard(Span risk) const;
  /// Of the model without covariates.
  Vector deviance_residuals() const;
  /// The negative logarithm of the partial likelihood. The design has a row for each covariate.
  Quadratic partial_likelihood(MatrixView design, Span point, bool efron) const;
  /// Harrell's C: of the pairs whose order is known, the share in which the higher risk fails
  /// first.
  double concordance(Span risk) const;

 private:
  /// The samples that share one time.
  struct Tie {
    double time;
    Indices events;
    Indices censored;
  };

  Index samples_;
  /// From the latest to the earliest.
  std::vector<Tie> ties_;
};

}  // namespace overtone
