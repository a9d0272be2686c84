#include "workflow/calibration_evidence.h"
#include "workflow/replicates.h"

namespace overtone {

Calibration calibrate(const Context& context, const Inputs& inputs,
                      const CalibrationOptions& options) {
  check_request(context, inputs, options);
  const Search search(context, inputs, options);
  Evidence evidence{.recipes = search.recipes(),
                    .grouped = inputs.has("groups"),
                    .nonlinear = &search.nonlinear()};
  for (const NestedFolds& repeat : search.repeats()) {
    evidence.repeats.push_back({repeat.predictions(), repeat.linear_predictions(),
                                repeat.plain_predictions(), repeat.mean_predictions()});
  }
  std::tie(evidence.domain, evidence.held_out) = search.plan().domain(
      context, std::max(search.recipes()[0].components, search.best().components));
  evidence.order = order_effect(context, inputs, search);
  if (const auto replicates = find_replicates(context, inputs, search.samples().units()))
    evidence.notes.push_back(*replicates);
  return finish_calibration(context, inputs, options, search.plan(), std::move(evidence));
}

}  // namespace overtone
