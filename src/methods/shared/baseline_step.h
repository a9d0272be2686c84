#pragma once

#include "core/declaration.h"
#include "engine/baselines.h"

namespace overtone {

/// A step that subtracts a baseline from each spectrum.
struct BaselineStep : Step {
  virtual Matrix transform(const Context& context, const Inputs& in) const = 0;
  Matrix baseline(const Context& context, const Inputs& in) const;
};

/// One that finds it by iteration, and warns of the spectra for which that failed.
struct IterativeBaseline : BaselineStep {
  Index max_iter = 50;
  double tol = 1e-3;

  void learn(const Context& /*context*/, const Inputs& /*in*/) override {}
  Matrix transform(const Context& context, const Inputs& in) const final;
  Indices iterations(const Context& context, const Inputs& in) const;

 protected:
  virtual Correction correct(const Context& context, MatrixView x) const = 0;
  /// What the warning about lost accuracy advises.
  virtual const char* accuracy_advice() const { return ""; }
  Matrix reported(const Context& context, Correction correction) const;
};

template <class Method>
void declare_baseline_operations(Declaration<Method>& m) {
  m.info.learns = false;
  m.operation("transform", &BaselineStep::transform, {"samples", "features"},
              "The spectra less their baselines.")
      .scans_spectra = true;
  m.operation("baseline", &BaselineStep::baseline, {"samples", "features"},
              "Each spectrum's baseline.")
      .scans_spectra = true;
}

/// Comes after the method's own parameters.
template <class Method>
void declare_baseline_iteration(Declaration<Method>& m, const char* tol_help) {
  m.parameter("max_iter", &IterativeBaseline::max_iter,
              "The most refits of a spectrum. A warning counts the spectra that need more.")
      .between(1, 100000);
  m.parameter("tol", &IterativeBaseline::tol, tol_help).at_least(0);
  declare_baseline_operations(m);
  m.operation("iterations", &IterativeBaseline::iterations, {"samples"},
              "How often each baseline was refitted; max_iter if it did not converge.")
      .scans_spectra = true;
}

}  // namespace overtone
