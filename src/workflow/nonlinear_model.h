#pragma once

#include "overtone/pipeline.h"

namespace overtone {

/// A weighted sum of kernel and local models, which predict from stored spectra.
struct NonlinearModel {
  /// The coefficients times exp(-gamma d^2), for as many of the first spectra as it has.
  struct Kernel {
    double gamma;
    Vector coefficients;
  };
  /// The weight times local PLS on the nearest of all the spectra.
  struct Local {
    Index neighbours;
    Index components;
    double weight;
  };
  /// The models that measure distances after the same steps.
  struct Member {
    Pipeline steps;
    std::vector<Kernel> kernels;
    std::vector<Local> locals;
    /// Set by `prepare`: the spectra that it needs, after the steps and less their mean.
    Matrix prepared;
    Vector centre;
    Vector squares;
  };

  /// As they were measured.
  Matrix spectra;
  Vector references;
  std::vector<Member> members;
  double intercept = 0;
  /// What the calibration's linear model is multiplied by before this is added.
  double linear_share = 1;

  void prepare();
  /// From the linear model's predictions of the same spectra, which has checked them.
  Vector predict(const Context& context, MatrixView queries, Vector linear) const;

  /// None if it has no members.
  Value store() const;
  static NonlinearModel restore(const Value& stored, Index channels);
};

}  // namespace overtone
