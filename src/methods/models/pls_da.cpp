#include "core/statistics.h"
#include "methods/shared/classes.h"
#include "methods/shared/pls_step.h"

namespace overtone {
namespace {

struct PlsDa final : PlsStep {
  Indices class_values;

  void learn(const Context& context, const Inputs& in) override {
    const Classes classes(in);
    require(classes.values.size() >= 2, "needs at least 2 classes; got 1 class");
    class_values = classes.values;
    fit_model(context, in, classes.indicators());
  }

  void finish_loading() override { require(class_values.size() >= 2, "has fewer than 2 classes"); }

  Indices classify(const Context& context, const Inputs& in) const {
    const Matrix responses = predict(context, in);
    Indices out;
    for (Index i = 0; i < responses.rows(); ++i)
      out.push_back(class_values[argmax(responses.row(i))]);
    return out;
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
  m.needs("y", "Each sample's class.");
  PlsStep::declare(m);
  m.runs_on_device();
  m.state("class_codes", &PlsDa::class_values, {"responses"},
          "The number that stands for each class.");
  m.operation("predict", &PlsDa::classify, {"samples"}, "The predicted classes.");
  m.operation(
      "decision_function", &PlsStep::predict, {"samples", "responses"},
      "Each class's predicted indicator. In Python, two classes give the second less the first.");
}

}  // namespace overtone
