#include "methods/shared/iteration.h"

#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"

namespace overtone {

void Convergence::iterate(const std::function<bool()>& step) {
  ++parts_;
  for (Index done = 1; done <= limit_; ++done) {
    context_.checkpoint();
    most_ = std::max(most_, done);
    if (step()) return;
  }
  unsettled_.push_back(text(parts_));
}

Index Convergence::report(const Step& method) const {
  if (!unsettled_.empty()) {
    context_.warn(text(method.info().name, ": ",
                       parts_ > 1 ? text("component(s) ", joined(unsettled_)) : "the fit",
                       " did not converge in ", limit_, " iteration(s); raise max_iter or tol"));
  }
  return most_;
}

Vector alternate(MatrixView cross, const std::function<Vector(Vector)>& rule, double tolerance,
                 Convergence& convergence) {
  Vector w = leading_right_vector(cross);
  convergence.iterate([&] {
    const Vector last = w;
    w = unit(rule(weighted_rows(unit(times({}, cross, w)), cross)));
    return cross.rows == 1 || length_of(w) == 0 || gap_between_directions(w, last) <= tolerance;
  });
  return w;
}

}  // namespace overtone
