#pragma once

#include <functional>

#include "core/declaration.h"

namespace overtone {

/// For a method with the members max_iter, tol and n_iter.
template <class Method>
void declare_iteration(Declaration<Method>& m, const char* tolerance_help) {
  m.parameter("max_iter", &Method::max_iter, "Fitting warns if it has not converged by then.")
      .between(1, 1e6);
  m.parameter("tol", &Method::tol, tolerance_help).at_least(0);
  m.state("n_iter", &Method::n_iter, {}, "The most iterations that any part of the fit took.");
}

/// Keeps count of the iterations of each component of a fit.
class Convergence {
 public:
  Convergence(const Context& context, Index limit) : context_(context), limit_(limit) {}

  /// Calls `step` until it returns true, or the limit is reached.
  void iterate(const std::function<bool()>& step);
  /// Gives one warning, which names the components that did not converge, and returns the most
  /// iterations that any took.
  Index report(const Step& method) const;

 private:
  const Context& context_;
  Index limit_;
  Index parts_ = 0;
  Index most_ = 1;
  Names unsettled_;
};

inline constexpr const char* kWeightToleranceHelp =
    "With several responses, a unit weight vector has converged once no entry moves by more.";

/// The unit w with w = rule(cross' v) and v along cross w, found by alternating from the leading
/// singular vectors. For one response that is rule(cross).
Vector alternate(MatrixView cross, const std::function<Vector(Vector)>& rule, double tolerance,
                 Convergence& convergence);

}  // namespace overtone
