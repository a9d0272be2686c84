#include "methods/shared/classifier.h"
#include "methods/shared/pls_step.h"

namespace overtone {
namespace {

struct PlsDa final : Classifying<PlsStep> {
  void learn(const Context& context, const Inputs& in) override {
    fit_model(context, in, learn_classes(in).indicators());
  }
  Matrix decide(const Context& context, const Inputs& in) const override {
    return predict(context, in);
  }
};

}  // namespace

void declare_pls_da(Registry& registry) {
  Declaration<PlsDa> m(registry, "pls_da", "PLSDA", Kind::kClassifier);
  m.describe(
      "PLS discriminant analysis: regresses a 0/1 column for each class; the largest prediction "
      "wins.",
      "Barker and Rayens (2003)");
  m.info.example = {{"n_components", 10}};
  PlsDa::declare_classes(m, "responses", "Each class's predicted indicator.");
  PlsStep::declare(m);
  m.runs_on_device();
  m.takes_pending({"fit", "predict", "decision_function"});
}

}  // namespace overtone
