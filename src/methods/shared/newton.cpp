#include "methods/shared/newton.h"

#include <algorithm>
#include <cmath>

#include "engine/rows.h"
#include "engine/small_algebra.h"
#include "methods/shared/thresholds.h"
#include "overtone/error.h"

namespace overtone {

Minimum minimise(const Context& context, const std::function<Quadratic(Span)>& function,
                 Vector start, const NewtonRules& rules) {
  const VectorOps ops(context);
  Quadratic here = function(start);
  Minimum found{.point = std::move(start), .value = here.value};
  while (found.iterations < rules.max_iter) {
    context.checkpoint();
    ++found.iterations;
    const std::optional<Matrix> lower = small_cholesky(std::move(here.hessian));
    if (!lower) break;
    const Vector step = solve_factored(context, *lower, here.gradient);
    const double gain = ops.dot(step, here.gradient) / 2;
    if (!std::isfinite(gain)) break;
    if (rules.least_gain > 0 && gain < rules.least_gain) {
      found.converged = true;
      break;
    }
    found.converged = std::ranges::equal(step, found.point, [&](double move, double at) {
      return std::abs(move) <= rules.tolerance * (1 + std::abs(at));
    });
    if (found.converged) {
      ops.add(-1, step, found.point.data());
      break;
    }

    double share = std::min(1.0, rules.longest_step / largest_size(step));
    for (int halvings = 0;; ++halvings, share /= 2) {
      Vector trial = found.point;
      ops.add(-share, step, trial.data());
      here = function(trial);
      if (here.value <= found.value + 1e-12 * std::abs(found.value)) {
        found.point = std::move(trial);
        found.value = here.value;
        break;
      }
      if (halvings == 20) return found;
    }
  }
  return found;
}

Index report_minimum(const Context& context, const Step& method, const Minimum& found,
                     std::string_view cause) {
  if (!found.converged) {
    context.warn(text(method.info().name, ": the fit did not converge in ", found.iterations,
                      " iteration(s); ", cause));
  }
  return found.iterations;
}

}  // namespace overtone
