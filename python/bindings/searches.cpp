// Calibrations, classifications, transfers and selections.

#include <nanobind/stl/string.h>

#include "bindings.h"
#include "call.h"
#include "overtone/classification.h"
#include "overtone/selection.h"
#include "overtone/transfer.h"
#include "workflow/calibration_parts.h"
#include "workflow/records.h"

namespace overtone::python {
namespace {

Measurement to_measurement(const Inputs& inputs, std::string axis_unit, std::string signal) {
  const Span axis = inputs.wavelengths();
  return {{axis.begin(), axis.end()}, std::move(axis_unit), std::move(signal)};
}

template <class Model, Model (*run)(const Context&, const Inputs&, const CalibrationOptions&)>
Model search(nb::object settings, const nb::dict& arrays, const nb::dict& given) {
  const Inputs inputs = to_inputs(arrays);
  const CalibrationOptions options = calibration_options(to_value(given).record());
  return Call(std::move(settings)).run([&](const Context& context) {
    return run(context, inputs, options);
  });
}

TransferredCalibration move_model(const Calibration& model, nb::object settings,
                                  const nb::dict& arrays, std::string axis_unit,
                                  std::string signal) {
  const Inputs inputs = to_inputs(arrays);
  const Measurement given = to_measurement(inputs, std::move(axis_unit), std::move(signal));
  return Call(std::move(settings)).run([&](const Context& context) {
    return transfer(context, model, inputs, given);
  });
}

template <class Model>
nb::object conform(const Model& model, nb::object settings, const nb::dict& arrays,
                   std::string axis_unit, std::string signal, bool resample) {
  const Inputs inputs = to_inputs(arrays);
  const Measurement given = to_measurement(inputs, std::move(axis_unit), std::move(signal));
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return Value(model.conform(context, inputs.X(), given, resample));
  }));
}

template <class Model, auto operation>
nb::object predict(const Model& model, nb::object settings, const Array<double, 2>& x) {
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return (model.*operation)(context, view_of(x));
  }));
}

template <class Model>
nb::object assess(const Model& model, nb::object settings, const Array<double, 2>& x,
                  double level) {
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return record_of(model.assess(context, view_of(x), level));
  }));
}

Record record_of(const SelectionErrors& e) {
  return {{"expected_rmse", e.expected_rmse},
          {"inner_rmse", e.inner_rmse},
          {"n_components", e.components},
          {"held_out", e.held_out},
          {"predictable", e.predictable}};
}

Record record_of(const Selections& all) {
  List selections;
  for (const Selection& s : all.selections) {
    selections.emplace_back(Record{{"method", s.method},
                                   {"refusal", s.refusal},
                                   {"errors", record_of(s.errors)},
                                   {"ratio", s.ratio},
                                   {"ratio_lower", s.ratio_lower},
                                   {"ratio_upper", s.ratio_upper},
                                   {"outcome", s.outcome},
                                   {"frequency", s.frequency},
                                   {"selector", s.selector},
                                   {"notes", s.notes}});
  }
  return {{"selections", std::move(selections)}, {"full", record_of(all.full)},
          {"mean_rmse", all.mean_rmse},          {"positions", all.positions},
          {"mean_spectrum", all.mean_spectrum},  {"fold_ids", all.fold_ids},
          {"duplicates", all.duplicates},        {"notes", all.notes}};
}

nb::object select(nb::object settings, const nb::dict& arrays, const nb::dict& given) {
  const Record named = to_value(given).record();
  const Inputs inputs = to_inputs(arrays);
  const SelectionOptions options{.methods = named.at("methods").as<Names>(),
                                 .preprocess = named.at("preprocess").as<std::string>(),
                                 .folds = named.at("folds").as<Index>(),
                                 .max_components = named.at("max_components").as<Index>(),
                                 .repeats = named.at("repeats").as<Index>()};
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return record_of(select_wavelengths(context, inputs, options));
  }));
}

template <class Model>
nb::class_<Model> bind_model(nb::module_& module, const char* name) {
  return nb::class_<Model>(module, name)
      .def_static("restore",
                  [](const nb::dict& stored) { return Model::restore(to_value(stored)); })
      .def("store", [](const Model& model) { return to_python(model.store()); })
      .def("conform", &conform<Model>)
      .def("assess", &assess<Model>);
}

/// None if a branch has other steps than SNV.
nb::object linear_terms(const Calibration& model) {
  const auto form = model.parts().branches.linear_form(model.n_features());
  return form ? to_python(Record{{"raw", form->raw}, {"snv", form->scaled}}) : nb::none();
}

}  // namespace

void bind_searches(nb::module_& module) {
  module.def("select_wavelengths", &select);
  bind_model<TransferredCalibration>(module, "TransferredCalibration")
      .def("predict", &predict<TransferredCalibration, &TransferredCalibration::predict>);
  bind_model<Calibration>(module, "Calibration")
      .def_static("search", &search<Calibration, calibrate>)
      .def("predict", &predict<Calibration, &Calibration::predict>)
      .def("linear_form", &linear_terms)
      .def("transfer", &move_model);
  bind_model<Classification>(module, "Classification")
      .def_static("search", &search<Classification, classify>)
      .def("probabilities", &predict<Classification, &Classification::probabilities>);
}

}  // namespace overtone::python
