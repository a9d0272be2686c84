#pragma once

#include <functional>
#include <limits>

#include "overtone/method.h"

namespace overtone {

/// A function about one point. Only the lower half of the Hessian is read.
struct Quadratic {
  double value = 0;
  Vector gradient;
  Matrix hessian;
};

struct NewtonRules {
  Index max_iter = 100;
  /// It has converged once no coordinate moves by more than this times (1 + its size),
  double tolerance = 1e-8;
  /// or, if this is positive, once a step promises to lower the value by less.
  double least_gain = 0;
  double longest_step = std::numeric_limits<double>::infinity();
};

struct Minimum {
  Vector point;
  double value = 0;
  Index iterations = 0;
  bool converged = false;
};

/// Newton's method, halving each step until the value does not rise. A Hessian that is not
/// positive definite ends it unconverged.
Minimum minimise(const Context& context, const std::function<Quadratic(Span)>& function,
                 Vector start, const NewtonRules& rules);

inline constexpr const char* kNewtonToleranceHelp =
    "It has converged once no coefficient of a standardised score moves by more.";

/// Warns if it did not converge, giving a likely `cause`, and returns its count of iterations.
Index report_minimum(const Context& context, const Step& method, const Minimum& found,
                     std::string_view cause);

}  // namespace overtone
