#include "workflow.h"

#include <nanobind/stl/string.h>

#include "bindings.h"
#include "overtone/validation.h"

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

Calibration search(nb::object settings, const nb::dict& arrays, const nb::dict& given) {
  const Inputs inputs = to_inputs(arrays);
  const CalibrationOptions options = to_options(given);
  return Call(std::move(settings)).run([&](const Context& context) {
    return calibrate(context, inputs, options);
  });
}

nb::object predict(const Calibration& model, nb::object settings, const Array<double, 2>& x) {
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return model.predict(context, view_of(x));
  }));
}

nb::object assess(const Calibration& model, nb::object settings, const Array<double, 2>& x,
                  double level) {
  const Assessment a = Call(std::move(settings)).run([&](const Context& context) {
    return model.assess(context, view_of(x), level);
  });
  return to_python(Record{{"value", a.value},
                          {"lower", a.lower},
                          {"upper", a.upper},
                          {"in_domain", a.in_domain},
                          {"t2", a.t2},
                          {"q", a.q},
                          {"t2_limit", a.t2_limit},
                          {"q_limit", a.q_limit}});
}

}  // namespace

CalibrationOptions to_options(const nb::dict& given) {
  const Value tree = to_value(given);
  const Record& named = tree.record();
  return {.strategy = named.at("strategy").as<std::string>(),
          .folds = named.at("folds").as<Index>(),
          .max_components = named.at("max_components").as<Index>(),
          .repeats = named.at("repeats").as<Index>(),
          .axis_unit = named.at("axis_unit").as<std::string>(),
          .signal = named.at("signal").as<std::string>(),
          .preprocess = named.at("preprocess").as<Names>(),
          .linear_only = named.at("linear_only").as<bool>()};
}

void bind_workflow(nb::module_& module) {
  module.def("random_folds", [](const nb::dict& arrays, Index folds, std::uint64_t seed) {
    return to_python(fold_ids(arrays, folds, seed));
  });
  module.def("score_subsets", &score);
  module.def("cross_validate", &validate);
  module.def("prediction_statistics", &statistics);

  nb::class_<Calibration>(module, "Calibration")
      .def_static("search", &search)
      .def_static("restore",
                  [](const nb::dict& stored) { return Calibration::restore(to_value(stored)); })
      .def("store", [](const Calibration& model) { return to_python(model.store()); })
      .def("conform", &conform<Calibration>)
      .def("predict", &predict)
      .def("assess", &assess);
}

}  // namespace overtone::python
