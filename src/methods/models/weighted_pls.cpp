#include "methods/shared/pls_step.h"

namespace overtone {
namespace {

struct WeightedPls final : PlsStep {
  void learn(const Context& context, const Inputs& in) override { fit_model(context, in, in.y()); }
};

}  // namespace

void declare_weighted_pls(Registry& registry) {
  Declaration<WeightedPls> m(registry, "weighted_pls", "WeightedPLS", Kind::kRegressor);
  m.describe(
      "PLS in which each sample counts by its weight, in the means and in every cross-product. It "
      "is the model that pls gives with sample_weight.");
  m.info.example = {{"n_components", 10}};
  PlsStep::declare_response(m, true);
  PlsStep::declare(m);
  m.runs_on_device();
  m.takes_pending({"fit"});
}

}  // namespace overtone
