#pragma once

#include "core/declaration.h"
#include "engine/latent_space.h"
#include "engine/rows.h"
#include "methods/shared/fit_warnings.h"

namespace overtone {

/// A model that gives each spectrum scores, a T2 and a Q.
class LatentStep : public Step {
 public:
  virtual LatentSpace space() const = 0;

  Matrix transform(const Context& context, const Inputs& in) const {
    return space().scores(context, in.X());
  }
  std::optional<Vector> fold_back(Span coefficients) const override {
    return weighted_rows(coefficients, space().rotations);
  }
  Vector hotelling_t2(const Context& context, const Inputs& in) const {
    return space().distances(context, in.X()).t2;
  }
  Vector q_residuals(const Context& context, const Inputs& in) const {
    return space().distances(context, in.X()).q;
  }

  template <class Method>
  static void declare(Declaration<Method>& method) {
    method.operation("transform", &LatentStep::transform, {"samples", "components"}, "The scores.");
    method.operation("hotelling_t2", &LatentStep::hotelling_t2, {"samples"},
                     "Squared distance from the centre of the scores, in training variances.");
    method.operation("q_residuals", &LatentStep::q_residuals, {"samples"},
                     "Sum of squares of what the model leaves of each spectrum.");
  }
};

}  // namespace overtone
