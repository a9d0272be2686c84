#include "overtone/validation.h"
#include "bindings.h"
#include "call.h"

namespace overtone::python {
namespace {

Indices fold_ids(const nb::dict& arrays, Index folds, std::uint64_t seed) {
  const Inputs inputs = to_inputs(arrays);
  return random_folds(inputs.X().rows, inputs.groups(), folds, seed);
}

nb::object score(nb::object settings, const nb::dict& arrays, const Array<bool, 2>& masks,
                 const Array<Index, 1>& folds, Index max_components) {
  const Inputs inputs = to_inputs(arrays);
  require(static_cast<Index>(masks.shape(1)) == inputs.X().cols, "masks has ", masks.shape(1),
          " columns, but X has ", inputs.X().cols, " channels");
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return score_subsets(context, inputs, masks.data(), static_cast<Index>(masks.shape(0)),
                         FoldPlan::from_ids(span_of(folds)), max_components);
  }));
}

nb::object validate(nb::object settings, const nb::dict& arrays, const Array<Index, 1>& folds,
                    Index max_components, const nb::list& steps, bool scale) {
  const Inputs inputs = to_inputs(arrays);
  const Pipeline pipeline = to_pipeline(steps);
  CrossValidation result = Call(std::move(settings)).run([&](const Context& context) {
    return cross_validate(context, inputs, span_of(folds), max_components, pipeline, scale);
  });
  return nb::make_tuple(to_python(std::move(result.rmse)), to_python(std::move(result.predictions)),
                        result.best_components);
}

nb::object statistics(const Array<double, 1>& reference, const Array<double, 1>& predicted) {
  const PredictionStatistics s = prediction_statistics(span_of(reference), span_of(predicted));
  return to_python(Record{{"n_samples", s.samples},
                          {"rmsep", s.rmsep},
                          {"sep", s.sep},
                          {"bias", s.bias},
                          {"slope", s.slope},
                          {"r2", s.r2},
                          {"rpd", s.rpd}});
}

}  // namespace

void bind_validation(nb::module_& module) {
  module.def("random_folds", [](const nb::dict& arrays, Index folds, std::uint64_t seed) {
    return to_python(fold_ids(arrays, folds, seed));
  });
  module.def("score_subsets", &score);
  module.def("cross_validate", &validate);
  module.def("prediction_statistics", &statistics);
}

}  // namespace overtone::python
