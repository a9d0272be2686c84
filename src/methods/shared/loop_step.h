#pragma once

#include "engine/matrix_vector.h"
#include "engine/pls_loop.h"
#include "methods/shared/pls_step.h"

namespace overtone {

/// A variant of PLS that changes only how each weight vector is chosen.
class LoopStep : public PlsStep {
 public:
  template <class Method>
  static void declare(Declaration<Method>& m, bool several_responses) {
    PlsStep::declare_response(m, several_responses);
    PlsStep::declare(m);
    m.info.example = {{"n_components", 5}};
  }

 protected:
  CentredData centre(const Context& context, const Inputs& in) const {
    return centre_data(context, in.X(), in.y(), in.sample_weight(), scales());
  }
  /// Runs the loop with what `rule` gives as weights, and makes that the model.
  void fit_loop(const Context& context, const Inputs& in,
                const std::function<Vector(PlsLoop&)>& rule) {
    const CentredData data = centre(context, in);
    PlsLoop loop(context, data);
    loop.run(asked_components(), [&] { return rule(loop); });
    finish_fit(context, loop.fit(), in.X());
  }
};

}  // namespace overtone
